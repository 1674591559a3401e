-- docs/database.md explains these tables and shows queries. PostgreSQL gets them with its own names for the types.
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
    withdrawn    INTEGER NOT NULL DEFAULT 0, -- by `problem remove`
    published_from TEXT NOT NULL -- the place of the folder that it came from
) STRICT;

-- Each copy of a problem's folder, as it was last read.
CREATE TABLE folders (
    problem     TEXT NOT NULL,
    place       TEXT NOT NULL, -- host:path on PostgreSQL, and empty on SQLite
    stamp       TEXT NOT NULL, -- tells whether the folder has changed since
    reading     TEXT NOT NULL, -- the hash of the revision that it made
    file_stamps BLOB NOT NULL, -- tells which files need no second reading
    PRIMARY KEY (problem, place)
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
CREATE INDEX submissions_by_problem ON submissions (problem, serial);
CREATE INDEX submissions_by_user ON submissions (user_name, serial);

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
    problem    TEXT NOT NULL, -- the submission's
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
CREATE INDEX judgings_by_problem ON judgings (problem, verdict, submission) WHERE latest = 1;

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
CREATE INDEX queue_waiting ON queue (lane, priority, turn, submission) WHERE held_until IS NULL;
CREATE INDEX queue_held ON queue (token, submission) WHERE held_until IS NOT NULL;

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

-- What lets someone in over HTTP. A user is whoever has one.
CREATE TABLE credentials (
    hash       TEXT PRIMARY KEY, -- of the secret, which is never stored
    user_name  TEXT NOT NULL,
    admin      INTEGER NOT NULL,
    kind       TEXT NOT NULL, -- token, session or link
    created_at INTEGER NOT NULL,
    expires_at INTEGER -- never, if null; revoking sets it to 0
) STRICT, WITHOUT ROWID;
CREATE INDEX credentials_by_user ON credentials (user_name);

-- The Idempotency-Key that a submission came with.
CREATE TABLE request_keys (
    key        TEXT PRIMARY KEY, -- a hash of the user and the key
    request    TEXT NOT NULL, -- a hash of what was sent
    submission INTEGER NOT NULL REFERENCES submissions
) STRICT, WITHOUT ROWID;

-- One number, which rises when a credential ends early or a revision comes into force.
-- A server may remember both for as long as it stays the same.
CREATE TABLE epoch (
    only_row INTEGER PRIMARY KEY,
    number   INTEGER NOT NULL
) STRICT;
