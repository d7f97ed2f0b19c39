
-- Lookups
