-- What the judge made of each package. Servers keep a copy of `incidents` in memory, and follow it
-- by asking for the changes after the last that they saw.

-- A writer holds its app's row until it commits, so changes become visible in order.
CREATE TABLE fleets (
  app TEXT PRIMARY KEY,
  changes BIGINT NOT NULL DEFAULT 0,
  -- Incidents that were received earlier have expired.
  kept_from_ms BIGINT NOT NULL DEFAULT 0,
  summary_sql TEXT,
  dictionary TEXT
);

CREATE TABLE incidents (
  package BIGINT PRIMARY KEY REFERENCES packages (number) ON DELETE CASCADE, -- postgres
  package INTEGER PRIMARY KEY REFERENCES packages (number) ON DELETE CASCADE, -- sqlite
  app TEXT NOT NULL,
  change BIGINT NOT NULL,
  received_ms BIGINT NOT NULL,
  app_version TEXT,
  preset TEXT,
  trigger_name TEXT,
  page TEXT,
  scenario TEXT,
  device TEXT,
  cause TEXT NOT NULL,
  is_strong INTEGER NOT NULL,
  duration_ns BIGINT,
  window_ns BIGINT NOT NULL,
  -- NAME=VALUE, with spaces between them.
  metrics TEXT NOT NULL
);
CREATE UNIQUE INDEX incidents_by_change ON incidents (app, change);

-- Apart, so that the rows above stay small.
CREATE TABLE incident_details (
  package BIGINT PRIMARY KEY REFERENCES incidents (package) ON DELETE CASCADE, -- postgres
  package INTEGER PRIMARY KEY REFERENCES incidents (package) ON DELETE CASCADE, -- sqlite
  detail TEXT NOT NULL,
  run BYTEA -- postgres
  run BLOB -- sqlite
);

-- Incidents that were deleted before their time, until that time comes.
CREATE TABLE erasures (
  app TEXT NOT NULL,
  change BIGINT NOT NULL,
  package BIGINT NOT NULL,
  received_ms BIGINT NOT NULL,
  PRIMARY KEY (app, change)
);
