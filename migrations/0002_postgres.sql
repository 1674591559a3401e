-- What PostgreSQL adds to 0002_tables.sql.

-- Changing the column's type writes the table once. An UPDATE would also write each index row by row.
CREATE FUNCTION user_named(TEXT) RETURNS BIGINT STABLE LANGUAGE sql AS 'SELECT id FROM users WHERE name = $1';
ALTER TABLE submissions ALTER user_name TYPE BIGINT USING user_named(user_name);
DROP FUNCTION user_named;
ALTER TABLE submissions RENAME user_name TO user_id;
ALTER TABLE submissions ADD FOREIGN KEY (user_id) REFERENCES users;
ANALYZE users, submissions;

-- The views are for people with `psql`. judged does not read them.

CREATE VIEW verdicts AS
SELECT s.id, s.problem, u.name AS user_name, s.kind, s.language, j.verdict, j.score, j.queued_us, j.judging_us,
       to_timestamp(s.submitted_at / 1e6) AS submitted, to_timestamp(j.judged_at / 1e6) AS judged
FROM submissions s
JOIN users u ON u.id = s.user_id
LEFT JOIN judgings j ON j.submission = s.serial AND j.latest = 1;
