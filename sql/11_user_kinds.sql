
-- Kinds of your own
