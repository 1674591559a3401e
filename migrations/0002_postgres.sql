-- What PostgreSQL adds to 0002_tables.sql.

-- Changing the column's type writes the table once. An UPDATE would also write each index row by row.
CREATE FUNCTION user_named(TEXT) RETURNS BIGINT STABLE LANGUAGE sql AS 'SELECT id FROM users WHERE name = $1';
ALTER TABLE submissions ALTER user_name TYPE BIGINT USING user_named(user_name);
DROP FUNCTION user_named;
ALTER TABLE submissions RENAME user_name TO user_id;
ALTER TABLE submissions ADD FOREIGN KEY (user_id) REFERENCES users;

-- A changed column has no statistics. A new site is left without any, or the planner would count on its staying empty.
DO $$ BEGIN IF EXISTS (SELECT 1 FROM submissions) THEN ANALYZE users, submissions, judgings; END IF; END $$;

-- Every row of the queue dies young. Truncating would lock workers out.
ALTER TABLE queue SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);

-- Compressing would take longer than writing.
ALTER TABLE content_pieces ALTER bytes SET STORAGE EXTERNAL;

-- PostgreSQL takes no JSON apart that spells a NUL anywhere.
CREATE FUNCTION stored_json(TEXT) RETURNS JSON IMMUTABLE LANGUAGE sql
RETURN CAST(replace($1, '\u0000', '\ufffd') AS JSON);

INSERT INTO test_history
SELECT r.problem, t ->> 'name', t ->> 'input', min(r.id)
FROM revisions r, json_array_elements(stored_json(r.definition) -> 'tests') t GROUP BY 1, 2, 3;

-- The views are for people with `psql`. judged does not read them.

CREATE VIEW verdicts AS
SELECT s.id, s.problem, u.name AS user_name, s.kind, s.language, j.verdict, j.score, j.queued_us, j.judging_us,
       to_timestamp(s.submitted_at / 1e6) AS submitted, to_timestamp(j.judged_at / 1e6) AS judged
FROM submissions s
JOIN users u ON u.id = s.user_id
LEFT JOIN judgings j ON j.submission = s.serial AND j.latest = 1;

CREATE VIEW tests AS
SELECT r.id AS revision, r.problem, t.number - 1 AS position, t.value ->> 'name' AS name,
       t.value ->> 'input' AS input, coalesce(x.output, t.value ->> 'answer') AS expected,
       x.run_us AS reference_us
FROM revisions r
CROSS JOIN json_extract_path(stored_json(r.definition), 'reference') solver
CROSS JOIN json_array_elements(stored_json(r.definition) -> 'tests') WITH ORDINALITY t (value, number)
LEFT JOIN reference_runs x ON x.input = t.value ->> 'input'
    AND x.reference = coalesce(solver #>> '{program,digest}',
            (solver #>> '{built_in,name}') || '@' || (solver #>> '{built_in,version}'))
        || coalesce(t.value #>> '{setup,arguments}', '') || coalesce(t.value #>> '{setup,files}', '');

CREATE VIEW test_results AS
SELECT s.id, j.number, j.latest, t.name AS test,
       CASE substr(results ->> 'verdicts', t.position::int + 1, 1)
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
       nullif((results -> 'compare_us' ->> t.position::int)::bigint, 0) AS compare_us,
       (results -> 'usage' -> t.position::text ->> 0)::bigint AS cpu_us,
       (results -> 'usage' -> t.position::text ->> 1)::bigint AS wall_us,
       (results -> 'usage' -> t.position::text ->> 2)::bigint AS memory_bytes,
       results -> 'messages' ->> t.position::text AS message
FROM submissions s
JOIN judgings j ON j.submission = s.serial
CROSS JOIN stored_json(j.tests) results
JOIN tests t ON t.revision = j.revision;

CREATE VIEW files AS
SELECT s.id, stored_json(h.names) ->> (f.number::int - 1) AS name,
       stored_json(r.definition) -> 'tests' -> f.test ->> 'name' AS test,
       CASE WHEN h.inflated_size IS NULL THEN substring(h.contents FROM (f.finish - f.length + 1)::int FOR f.length) END
           AS contents
FROM submissions s
JOIN hand_ins h ON h.submission = s.serial
JOIN revisions r ON r.id = s.seen
CROSS JOIN LATERAL (
    SELECT number, (value ->> 0)::int AS test, (value ->> 1)::int AS length,
           sum((value ->> 1)::int) OVER (ORDER BY number) AS finish
    FROM json_array_elements(h.layout::json) WITH ORDINALITY e (value, number)
) f;
