
-- Apart from the functions, which update scripts replace: they leave the privileges as they find them.
REVOKE ALL ON FUNCTION ckpt.doctor_growth(bigint), ckpt.doctor_checks(interval, bigint) FROM PUBLIC;
