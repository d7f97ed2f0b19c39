
-- Fingerprints of users' own data
