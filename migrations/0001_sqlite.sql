-- What SQLite adds to 0001_tables.sql.
-- The views are for people with `sqlite3`. judged does not read them.

CREATE VIEW verdicts AS
SELECT s.id, s.problem, s.user_name, s.kind, s.language, j.verdict, j.score, j.queued_us, j.judging_us,
       datetime(s.submitted_at / 1000000, 'unixepoch') AS submitted,
       datetime(j.judged_at / 1000000, 'unixepoch') AS judged
FROM submissions s
LEFT JOIN judgings j ON j.submission = s.serial AND j.latest = 1;

CREATE VIEW tests AS
SELECT r.id AS revision, r.problem, t.key AS position, t.value ->> 'name' AS name,
       t.value ->> 'input' AS input, coalesce(x.output, t.value ->> 'answer') AS expected,
       x.run_us AS reference_us
FROM revisions r
JOIN json_each(r.definition, '$.tests') t
LEFT JOIN reference_runs x ON x.input = t.value ->> 'input'
    AND x.reference = coalesce(r.definition ->> '$.reference.program.digest',
        (r.definition ->> '$.reference.built_in.name') || '@' || (r.definition ->> '$.reference.built_in.version'));

CREATE VIEW test_results AS
SELECT s.id, j.number, j.latest, t.name AS test,
       CASE substr(j.tests ->> 'verdicts', t.position + 1, 1)
           WHEN 'A' THEN 'accepted'
           WHEN 'W' THEN 'wrong_answer'
           WHEN 'T' THEN 'time_limit_exceeded'
           WHEN 'M' THEN 'memory_limit_exceeded'
           WHEN 'O' THEN 'output_limit_exceeded'
           WHEN 'R' THEN 'run_time_error'
           WHEN 'J' THEN 'judge_error'
           WHEN '?' THEN 'missing'
           ELSE 'skipped'
       END AS verdict,
       t.reference_us,
       nullif(j.tests ->> ('$.compare_us[' || t.position || ']'), 0) AS compare_us,
       j.tests ->> ('$.usage."' || t.position || '"[0]') AS cpu_us,
       j.tests ->> ('$.usage."' || t.position || '"[1]') AS wall_us,
       j.tests ->> ('$.usage."' || t.position || '"[2]') AS memory_bytes,
       j.tests ->> ('$.messages."' || t.position || '"') AS message
FROM submissions s
JOIN judgings j ON j.submission = s.serial
JOIN tests t ON t.revision = j.revision;

CREATE VIEW files AS
SELECT s.id, h.names ->> f.key AS name,
       r.definition ->> ('$.tests[' || (f.value ->> 0) || '].name') AS test,
       substr(h.contents,
              1 + (SELECT total(e.value ->> 1) FROM json_each(h.layout) e WHERE e.key < f.key),
              f.value ->> 1) AS contents
FROM submissions s
JOIN hand_ins h ON h.submission = s.serial
JOIN revisions r ON r.id = s.seen
JOIN json_each(h.layout) f;
