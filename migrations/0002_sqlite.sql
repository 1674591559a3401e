-- What SQLite adds to 0002_tables.sql.

ALTER TABLE submissions ADD COLUMN user_id INTEGER REFERENCES users;
UPDATE submissions SET user_id = (SELECT id FROM users WHERE name = user_name);
DROP INDEX submissions_by_user;
ALTER TABLE submissions DROP COLUMN user_name;
CREATE INDEX submissions_by_user ON submissions (user_id, serial);

INSERT INTO test_history
SELECT r.problem, t.value ->> 'name', t.value ->> 'input', min(r.id)
FROM revisions r JOIN json_each(r.definition, '$.tests') t GROUP BY 1, 2, 3;

-- Format 1 knew of one folder on SQLite. It is taken to be where the default settings have it.
UPDATE folders SET place = '../problems';
UPDATE problems SET published_from = '../problems';

-- The views are for people with `sqlite3`. judged does not read them.

CREATE VIEW verdicts AS
SELECT s.id, s.problem, u.name AS user_name, s.kind, s.language, j.verdict, j.score, j.queued_us, j.judging_us,
       datetime(s.submitted_at / 1000000, 'unixepoch') AS submitted,
       datetime(j.judged_at / 1000000, 'unixepoch') AS judged
FROM submissions s
JOIN users u ON u.id = s.user_id
LEFT JOIN judgings j ON j.submission = s.serial AND j.latest = 1;

DROP VIEW tests;
CREATE VIEW tests AS
SELECT r.id AS revision, r.problem, t.key AS position, t.value ->> 'name' AS name,
       t.value ->> 'input' AS input, coalesce(x.output, t.value ->> 'answer') AS expected,
       x.run_us AS reference_us
FROM revisions r
JOIN json_each(r.definition, '$.tests') t
LEFT JOIN reference_runs x ON x.input = t.value ->> 'input'
    AND x.reference = coalesce(r.definition ->> '$.reference.program.digest',
            (r.definition ->> '$.reference.built_in.name') || '@' || (r.definition ->> '$.reference.built_in.version'))
        || coalesce(t.value ->> '$.setup.arguments', '') || coalesce(t.value ->> '$.setup.files', '');

DROP VIEW files;
CREATE VIEW files AS
SELECT s.id, h.names ->> f.key AS name,
       r.definition ->> ('$.tests[' || (f.value ->> 0) || '].name') AS test,
       CASE WHEN h.inflated_size IS NULL THEN
           substr(h.contents,
                  1 + (SELECT total(e.value ->> 1) FROM json_each(h.layout) e WHERE e.key < f.key),
                  f.value ->> 1)
       END AS contents
FROM submissions s
JOIN hand_ins h ON h.submission = s.serial
JOIN revisions r ON r.id = s.seen
JOIN json_each(h.layout) f;
