
-- 0.2.0 left the grants as regrole if others were connected during its own update.
CALL ckpt.convert_grantees();
DROP PROCEDURE ckpt.convert_grantees();

ALTER VIEW ckpt.guards RENAME TO wanted_triggers;
