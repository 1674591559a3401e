-- Format 2. The tables that it adds come first, then each database's own script moves the old rows into them.

-- A person. Whoever has a token or a submission has a row.
CREATE TABLE users (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    name       TEXT NOT NULL UNIQUE,
    folded     TEXT, -- the name without letter case and spare blanks; judged fills it in when it opens the database
    role       TEXT NOT NULL,
    revoked    INTEGER NOT NULL DEFAULT 0, -- a class list does not let such a user back in
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX users_by_folded_name ON users (folded);

-- Names that differ only in spelling stay apart, since merging them would change marks.
INSERT INTO users (name, role, created_at)
SELECT user_name, 'student', min(since)
FROM (SELECT user_name, created_at AS since FROM credentials
      UNION ALL
      SELECT user_name, min(submitted_at) FROM submissions GROUP BY user_name) known
GROUP BY user_name
ORDER BY 3, 1;

UPDATE users SET role = 'admin'
WHERE name IN (SELECT user_name FROM credentials WHERE admin = 1 AND (expires_at IS NULL OR expires_at > 0));

UPDATE users SET revoked = 1
WHERE name IN (SELECT user_name FROM credentials WHERE kind = 'token')
  AND name NOT IN (SELECT user_name FROM credentials WHERE kind = 'token' AND expires_at IS NULL);

-- What lets someone in over HTTP.
ALTER TABLE credentials RENAME TO old_credentials;
DROP INDEX credentials_by_user;
CREATE TABLE credentials (
    hash       TEXT PRIMARY KEY, -- of the secret, which is never stored
    user_id    INTEGER NOT NULL REFERENCES users,
    kind       TEXT NOT NULL, -- token, session or link
    role_limit TEXT, -- a format 1 token that was no admin's gains no rights from its user's role
    created_at INTEGER NOT NULL,
    expires_at INTEGER -- never, if null; revoking sets it to 0
) STRICT, WITHOUT ROWID;
CREATE INDEX credentials_by_user ON credentials (user_id);

INSERT INTO credentials (hash, user_id, kind, role_limit, created_at, expires_at)
SELECT c.hash, u.id, c.kind, CASE WHEN u.role = 'admin' AND c.admin = 0 THEN 'student' END, c.created_at, c.expires_at
FROM old_credentials c JOIN users u ON u.name = c.user_name;

UPDATE credentials SET expires_at = 0
WHERE kind = 'link' AND EXISTS (SELECT 1 FROM old_credentials WHERE admin = 1 AND kind = 'token' AND expires_at IS NULL);
DROP TABLE old_credentials;

-- The last turn that each user was given. A lane's rows go when nothing waits in it.
ALTER TABLE turns RENAME TO old_turns;
CREATE TABLE turns (
    lane    INTEGER NOT NULL,
    user_id INTEGER NOT NULL,
    turn    INTEGER NOT NULL,
    PRIMARY KEY (lane, user_id)
) STRICT, WITHOUT ROWID;
INSERT INTO turns SELECT t.lane, u.id, t.turn FROM old_turns t JOIN users u ON u.name = t.user_name;
DROP TABLE old_turns;

-- It rises when a user is renamed or merged, which changes the scoreboard without any judging.
ALTER TABLE epoch ADD COLUMN renames INTEGER NOT NULL DEFAULT 0;

-- The version of the JSON in `definition`.
ALTER TABLE revisions ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- For a scored problem, the most that the submission could have scored. Format 1 did not record it.
ALTER TABLE judgings ADD COLUMN max_score REAL;

DROP VIEW verdicts;
