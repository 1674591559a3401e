-- docs/database.md explains these tables and shows queries.
-- Columns named *_at are microseconds since 1970, and *_us are durations in microseconds.

-- Test inputs, expected outputs and statements, by their BLAKE3 hash.
CREATE TABLE contents (
    hash  TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

-- A problem as it was at one time. Its definition never changes.
CREATE TABLE revisions (
    id           INTEGER PRIMARY KEY,
    problem      TEXT NOT NULL,
    hash         TEXT NOT NULL, -- of the definition
    published_at INTEGER NOT NULL,
    definition   TEXT NOT NULL, -- JSON: the manifest's settings and the tests in order
    derived_time_ms INTEGER, -- set once, where the problem states no time limit
    UNIQUE (problem, hash)
) STRICT;

CREATE TABLE problems (
    name         TEXT PRIMARY KEY,
    revision     INTEGER NOT NULL REFERENCES revisions, -- the one in force
    answers_need_programs INTEGER NOT NULL, -- whether that one grades answer files in the sandbox
    folder_stamp TEXT NOT NULL, -- tells whether the folder has changed since
    file_stamps  BLOB NOT NULL  -- tells which files need no second reading
) STRICT;

CREATE TABLE reference_runs (
    reference TEXT NOT NULL,
    input     TEXT NOT NULL REFERENCES contents,
    output    TEXT NOT NULL REFERENCES contents,
    run_us    INTEGER NOT NULL,
    PRIMARY KEY (reference, input)
) STRICT, WITHOUT ROWID;

CREATE TABLE submissions (
    serial       INTEGER PRIMARY KEY, -- the order of arrival
    id           TEXT NOT NULL UNIQUE,
    problem      TEXT NOT NULL REFERENCES problems,
    user_name    TEXT NOT NULL,
    kind         TEXT NOT NULL,
    language     TEXT, -- of a program
    seen         INTEGER NOT NULL REFERENCES revisions, -- the revision submitted to
    held_to      INTEGER NOT NULL REFERENCES revisions, -- whose tests count; `rejudge --all-tests` moves it
    submitted_at INTEGER NOT NULL
) STRICT;
CREATE INDEX submissions_by_short_id ON submissions (substr(id, 25));
CREATE INDEX submissions_by_problem ON submissions (problem);
CREATE INDEX submissions_by_user ON submissions (user_name);

-- All of a submission's files in one row. The view `files` has a row for each.
CREATE TABLE hand_ins (
    submission INTEGER PRIMARY KEY REFERENCES submissions,
    layout     TEXT NOT NULL, -- JSON: [index of the test in `seen`, length] for each file
    contents   BLOB NOT NULL, -- the files, end to end
    names      TEXT NOT NULL  -- JSON: the name of each file
) STRICT;

-- Appended, and never changed but for `latest`.
CREATE TABLE judgings (
    id         INTEGER PRIMARY KEY, -- the order of recording
    submission INTEGER NOT NULL REFERENCES submissions,
    number     INTEGER NOT NULL, -- 1 for a submission's first
    latest     INTEGER NOT NULL DEFAULT 1,
    revision   INTEGER NOT NULL REFERENCES revisions,
    reason     TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    score      REAL,
    judged_at  INTEGER NOT NULL,
    queued_us  INTEGER NOT NULL,
    judging_us INTEGER NOT NULL,
    worker     TEXT NOT NULL,
    message    TEXT,
    tests      TEXT NOT NULL, -- JSON; the view `test_results` has a row for each test
    parts      TEXT, -- JSON: the groups of a scored problem
    UNIQUE (submission, number)
) STRICT;
CREATE INDEX judgings_by_verdict ON judgings (verdict, submission) WHERE latest = 1;

-- A row for each judging that is owed. Recording the judging deletes it.
CREATE TABLE queue (
    submission  INTEGER PRIMARY KEY REFERENCES submissions,
    number      INTEGER NOT NULL, -- of the judging to be made
    reason      TEXT NOT NULL,
    lane        INTEGER NOT NULL, -- 0 small answers, 1 large answers, 2 programs, 3 retried after a crash
    needs       TEXT NOT NULL DEFAULT '', -- a language that its worker must have
    priority    INTEGER NOT NULL, -- the lowest goes first
    turn        INTEGER NOT NULL, -- then this, which takes users in rotation
    enqueued_at INTEGER NOT NULL,
    attempts    INTEGER NOT NULL DEFAULT 0,
    token       INTEGER, -- the claim that holds it
    held_until  INTEGER  -- the end of that claim's lease, or of a pause after a fault, in milliseconds
) STRICT;
CREATE INDEX queue_waiting ON queue (lane, priority, turn) WHERE held_until IS NULL;
CREATE INDEX queue_held ON queue (token) WHERE held_until IS NOT NULL;

-- The last turn that each user was given. A lane's rows go when nothing waits in it.
CREATE TABLE turns (
    lane      INTEGER NOT NULL,
    user_name TEXT NOT NULL,
    turn      INTEGER NOT NULL,
    PRIMARY KEY (lane, user_name)
) STRICT, WITHOUT ROWID;

CREATE TABLE workers (
    name        TEXT PRIMARY KEY,
    slots       INTEGER NOT NULL,
    started_at  INTEGER NOT NULL,
    lacks       TEXT NOT NULL, -- JSON: the languages that it cannot run, and why
    alive_until INTEGER NOT NULL -- in milliseconds
) STRICT, WITHOUT ROWID;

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
