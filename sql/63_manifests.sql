
-- Manifests
