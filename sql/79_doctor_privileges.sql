
-- Apart from the function, which update scripts replace: they leave the privileges as they find them.
REVOKE ALL ON FUNCTION ckpt.doctor_checks(interval, bigint) FROM PUBLIC;
