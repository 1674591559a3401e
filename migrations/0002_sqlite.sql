-- What SQLite adds to 0002_tables.sql.

ALTER TABLE submissions ADD COLUMN user_id INTEGER REFERENCES users;
UPDATE submissions SET user_id = (SELECT id FROM users WHERE name = user_name);
DROP INDEX submissions_by_user;
ALTER TABLE submissions DROP COLUMN user_name;
CREATE INDEX submissions_by_user ON submissions (user_id, serial);

-- The views are for people with `sqlite3`. judged does not read them.

CREATE VIEW verdicts AS
SELECT s.id, s.problem, u.name AS user_name, s.kind, s.language, j.verdict, j.score, j.queued_us, j.judging_us,
       datetime(s.submitted_at / 1000000, 'unixepoch') AS submitted,
       datetime(j.judged_at / 1000000, 'unixepoch') AS judged
FROM submissions s
JOIN users u ON u.id = s.user_id
LEFT JOIN judgings j ON j.submission = s.serial AND j.latest = 1;
