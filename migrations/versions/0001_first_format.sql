CREATE TABLE settings (
    name TEXT NOT NULL,
    value JSON NOT NULL,
    CONSTRAINT pk_settings PRIMARY KEY (name)
);

CREATE TABLE files (
    sha256 TEXT NOT NULL,
    path TEXT,
    data BLOB,
    CONSTRAINT pk_files PRIMARY KEY (sha256),
    CONSTRAINT ck_files_copied_or_linked CHECK (path IS NOT NULL OR data IS NOT NULL)
);

CREATE TABLE images (
    "key" TEXT NOT NULL,
    file TEXT NOT NULL,
    page INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    CONSTRAINT pk_images PRIMARY KEY ("key"),
    CONSTRAINT fk_images_file FOREIGN KEY(file) REFERENCES files (sha256) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX ix_images_file ON images (file);

CREATE TABLE changes (
    id INTEGER NOT NULL,
    at TEXT NOT NULL,
    who TEXT NOT NULL,
    why TEXT NOT NULL,
    source TEXT NOT NULL,
    undoes INTEGER,
    cells INTEGER NOT NULL,
    details JSON NOT NULL,
    CONSTRAINT pk_changes PRIMARY KEY (id),
    CONSTRAINT ck_changes_source CHECK (source IN ('file', 'person', 'model')),
    CONSTRAINT fk_changes_undoes FOREIGN KEY(undoes) REFERENCES changes (id)
);

CREATE TABLE tags (
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    CONSTRAINT pk_tags PRIMARY KEY (name)
);

CREATE TABLE items (
    "key" INTEGER NOT NULL,
    id TEXT NOT NULL,
    created INTEGER NOT NULL,
    CONSTRAINT pk_items PRIMARY KEY ("key"),
    CONSTRAINT uq_items_id UNIQUE (id),
    CONSTRAINT fk_items_created FOREIGN KEY(created) REFERENCES changes (id)
);

CREATE TABLE fields (
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    position INTEGER NOT NULL,
    CONSTRAINT pk_fields PRIMARY KEY (name),
    CONSTRAINT ck_fields_kind CHECK (kind IN ('truth', 'group', 'extra', 'system'))
) WITHOUT ROWID;

CREATE TABLE facts (
    item INTEGER NOT NULL,
    region TEXT NOT NULL,
    field TEXT NOT NULL,
    change INTEGER NOT NULL,
    value TEXT,
    typed TEXT,
    source TEXT NOT NULL,
    CONSTRAINT pk_facts PRIMARY KEY (item, region, field, change),
    CONSTRAINT ck_facts_source CHECK (source IN ('file', 'person', 'model')),
    CONSTRAINT fk_facts_item FOREIGN KEY(item) REFERENCES items ("key") ON DELETE CASCADE,
    CONSTRAINT fk_facts_field FOREIGN KEY(field) REFERENCES fields (name),
    CONSTRAINT fk_facts_change FOREIGN KEY(change) REFERENCES changes (id)
) WITHOUT ROWID;
CREATE INDEX ix_facts_change ON facts (change);

CREATE TABLE tallies (
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    count INTEGER NOT NULL,
    CONSTRAINT pk_tallies PRIMARY KEY (field, value)
) WITHOUT ROWID;

CREATE TABLE splits (
    id INTEGER NOT NULL,
    name TEXT NOT NULL,
    at TEXT NOT NULL,
    version INTEGER NOT NULL,
    details JSON NOT NULL,
    CONSTRAINT pk_splits PRIMARY KEY (id),
    CONSTRAINT uq_splits_name UNIQUE (name)
);

CREATE TABLE placements (
    split INTEGER NOT NULL,
    item INTEGER NOT NULL,
    part TEXT NOT NULL,
    CONSTRAINT pk_placements PRIMARY KEY (split, item),
    CONSTRAINT fk_placements_split FOREIGN KEY(split) REFERENCES splits (id) ON DELETE CASCADE,
    CONSTRAINT fk_placements_item FOREIGN KEY(item) REFERENCES items ("key") ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX ix_placements_item ON placements (item);

CREATE TABLE views (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    parent INTEGER NOT NULL,
    split INTEGER,
    recipe TEXT,
    image TEXT,
    name TEXT,
    CONSTRAINT ck_views_recipe_or_image CHECK ((recipe IS NULL) != (image IS NULL)),
    CONSTRAINT fk_views_parent FOREIGN KEY(parent) REFERENCES items ("key") ON DELETE CASCADE,
    CONSTRAINT fk_views_split FOREIGN KEY(split) REFERENCES splits (id) ON DELETE CASCADE,
    CONSTRAINT fk_views_image FOREIGN KEY(image) REFERENCES images ("key"),
    CONSTRAINT uq_views_name UNIQUE (name)
);
CREATE INDEX ix_views_image ON views (image);
CREATE INDEX ix_views_parent ON views (parent);
CREATE INDEX ix_views_split ON views (split);

CREATE TABLE pairs (
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    score FLOAT NOT NULL,
    same BOOLEAN NOT NULL,
    decided_by TEXT,
    details JSON NOT NULL,
    CONSTRAINT pk_pairs PRIMARY KEY (first, second),
    CONSTRAINT ck_pairs_ordered CHECK (first <= second),
    CONSTRAINT fk_pairs_first FOREIGN KEY(first) REFERENCES images ("key") ON DELETE CASCADE,
    CONSTRAINT fk_pairs_second FOREIGN KEY(second) REFERENCES images ("key") ON DELETE CASCADE
);
CREATE INDEX ix_pairs_second ON pairs (second);

CREATE TABLE searched (
    image TEXT NOT NULL,
    method INTEGER NOT NULL,
    CONSTRAINT pk_searched PRIMARY KEY (image),
    CONSTRAINT fk_searched_image FOREIGN KEY(image) REFERENCES images ("key") ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE findings (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL,
    region TEXT NOT NULL,
    field TEXT NOT NULL,
    kind TEXT NOT NULL,
    related TEXT NOT NULL,
    "check" TEXT NOT NULL,
    given TEXT NOT NULL,
    suggested TEXT NOT NULL,
    score FLOAT NOT NULL,
    reason TEXT NOT NULL,
    evidence JSON NOT NULL,
    listed BOOLEAN NOT NULL,
    chain TEXT NOT NULL,
    version INTEGER NOT NULL,
    state TEXT NOT NULL,
    decided_by TEXT,
    decided_at TEXT,
    change INTEGER,
    CONSTRAINT uq_findings_item UNIQUE (item, region, field, kind, related),
    CONSTRAINT ck_findings_score CHECK (score BETWEEN 0 AND 1),
    CONSTRAINT ck_findings_state CHECK (state IN ('open', 'mended', 'dismissed')),
    CONSTRAINT fk_findings_item FOREIGN KEY(item) REFERENCES items ("key") ON DELETE CASCADE,
    CONSTRAINT fk_findings_change FOREIGN KEY(change) REFERENCES changes (id)
);
CREATE INDEX ix_findings_chain ON findings (chain);
CREATE INDEX ix_findings_queue ON findings (state, listed, score);

CREATE TABLE models (
    id INTEGER NOT NULL,
    name TEXT NOT NULL,
    at TEXT NOT NULL,
    split INTEGER,
    version INTEGER NOT NULL,
    details JSON NOT NULL,
    data BLOB NOT NULL,
    CONSTRAINT pk_models PRIMARY KEY (id),
    CONSTRAINT uq_models_name UNIQUE (name),
    CONSTRAINT fk_models_split FOREIGN KEY(split) REFERENCES splits (id)
);

CREATE TABLE trained_on (
    model INTEGER NOT NULL,
    kind TEXT NOT NULL,
    value TEXT NOT NULL,
    CONSTRAINT pk_trained_on PRIMARY KEY (model, kind, value),
    CONSTRAINT fk_trained_on_model FOREIGN KEY(model) REFERENCES models (id) ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE runs (
    id INTEGER NOT NULL,
    name TEXT NOT NULL,
    at TEXT NOT NULL,
    model INTEGER,
    split INTEGER,
    part TEXT,
    version INTEGER NOT NULL,
    details JSON NOT NULL,
    CONSTRAINT pk_runs PRIMARY KEY (id),
    CONSTRAINT uq_runs_name UNIQUE (name),
    CONSTRAINT fk_runs_model FOREIGN KEY(model) REFERENCES models (id),
    CONSTRAINT fk_runs_split FOREIGN KEY(split) REFERENCES splits (id)
);

CREATE TABLE predictions (
    run INTEGER NOT NULL,
    oracle TEXT NOT NULL,
    item INTEGER NOT NULL,
    text TEXT,
    country TEXT,
    label TEXT,
    confidence FLOAT,
    rejected BOOLEAN NOT NULL,
    details JSON,
    CONSTRAINT pk_predictions PRIMARY KEY (run, oracle, item),
    CONSTRAINT fk_predictions_run FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE,
    CONSTRAINT fk_predictions_item FOREIGN KEY(item) REFERENCES items ("key") ON DELETE CASCADE
);
CREATE INDEX ix_predictions_item ON predictions (item);

CREATE TRIGGER facts_are_never_rewritten BEFORE UPDATE ON facts
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

CREATE TRIGGER facts_go_only_with_their_item BEFORE DELETE ON facts
WHEN EXISTS (SELECT 1 FROM items WHERE key = OLD.item)
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

CREATE TRIGGER facts_join_the_latest_change BEFORE INSERT ON facts
WHEN NEW.change < (SELECT max(id) FROM changes)
BEGIN SELECT RAISE(ABORT, 'rule: the past is never added to'); END;

CREATE TRIGGER facts_name_stored_images BEFORE INSERT ON facts
WHEN NEW.field = 'image' AND NEW.value IS NOT NULL AND NOT EXISTS (SELECT 1 FROM images WHERE key = NEW.value)
BEGIN SELECT RAISE(ABORT, 'rule: the image of an item must be in the store'); END;

CREATE TRIGGER changes_are_never_rewritten BEFORE UPDATE OF id, at, who, source, undoes ON changes
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

CREATE TRIGGER changes_are_never_deleted BEFORE DELETE ON changes
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

CREATE TRIGGER items_are_never_rewritten BEFORE UPDATE ON items
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

CREATE TRIGGER items_go_only_by_purge BEFORE DELETE ON items
WHEN NOT EXISTS (SELECT 1 FROM settings WHERE name = 'purging')
BEGIN SELECT RAISE(ABORT, 'rule: only purge erases'); END;

CREATE TRIGGER files_are_never_altered BEFORE UPDATE OF sha256, data ON files
WHEN OLD.data IS NOT NULL OR NEW.sha256 != OLD.sha256
BEGIN SELECT RAISE(ABORT, 'rule: originals are never altered'); END;

CREATE TRIGGER predictions_are_never_rewritten BEFORE UPDATE ON predictions
BEGIN SELECT RAISE(ABORT, 'rule: a run keeps what was predicted'); END;
