-- SQLite cannot alter a CHECK, so `changes` and `facts` are rebuilt. Renaming `changes` would redirect the references
-- to it, so it is copied instead.
CREATE TABLE changes_0001 AS SELECT * FROM changes;
DROP TABLE changes;
CREATE TABLE changes (
    id INTEGER NOT NULL,
    at TEXT NOT NULL,
    who TEXT NOT NULL,
    why TEXT NOT NULL,
    source TEXT NOT NULL,
    undoes INTEGER,
    cells INTEGER NOT NULL,
    details JSON NOT NULL,
    answers INTEGER DEFAULT 0 NOT NULL,
    CONSTRAINT pk_changes PRIMARY KEY (id),
    CONSTRAINT ck_changes_source CHECK (source IN ('file', 'person', 'model', 'consensus')),
    CONSTRAINT fk_changes_undoes FOREIGN KEY(undoes) REFERENCES changes (id)
);
INSERT INTO changes SELECT id, at, who, why, source, undoes, cells, details, 0 FROM changes_0001;
DROP TABLE changes_0001;

CREATE TRIGGER changes_are_never_rewritten BEFORE UPDATE OF id, at, who, source, undoes ON changes
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

CREATE TRIGGER changes_are_never_deleted BEFORE DELETE ON changes
BEGIN SELECT RAISE(ABORT, 'rule: truth only grows'); END;

ALTER TABLE facts RENAME TO facts_0001;
CREATE TABLE facts (
    item INTEGER NOT NULL,
    region TEXT NOT NULL,
    field TEXT NOT NULL,
    change INTEGER NOT NULL,
    value TEXT,
    typed TEXT,
    source TEXT NOT NULL,
    CONSTRAINT pk_facts PRIMARY KEY (item, region, field, change),
    CONSTRAINT ck_facts_source CHECK (source IN ('file', 'person', 'model', 'consensus')),
    CONSTRAINT fk_facts_item FOREIGN KEY(item) REFERENCES items ("key") ON DELETE CASCADE,
    CONSTRAINT fk_facts_field FOREIGN KEY(field) REFERENCES fields (name),
    CONSTRAINT fk_facts_change FOREIGN KEY(change) REFERENCES changes (id)
) WITHOUT ROWID;
INSERT INTO facts SELECT item, region, field, change, value, typed, source FROM facts_0001;
DROP TABLE facts_0001;
CREATE INDEX ix_facts_change ON facts (change);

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

CREATE TABLE annotators (
    id INTEGER NOT NULL,
    name TEXT NOT NULL,
    CONSTRAINT pk_annotators PRIMARY KEY (id),
    CONSTRAINT uq_annotators_name UNIQUE (name)
);

CREATE TABLE answers (
    item INTEGER NOT NULL,
    region TEXT NOT NULL,
    field TEXT NOT NULL,
    annotator INTEGER NOT NULL,
    kind TEXT NOT NULL,
    change INTEGER NOT NULL,
    value TEXT,
    given INTEGER NOT NULL,
    CONSTRAINT pk_answers PRIMARY KEY (item, region, field, annotator, kind, change),
    CONSTRAINT ck_answers_kind CHECK (kind IN ('file', 'review', 'blind')),
    CONSTRAINT fk_answers_item FOREIGN KEY(item) REFERENCES items ("key") ON DELETE CASCADE,
    CONSTRAINT fk_answers_field FOREIGN KEY(field) REFERENCES fields (name),
    CONSTRAINT fk_answers_annotator FOREIGN KEY(annotator) REFERENCES annotators (id),
    CONSTRAINT fk_answers_change FOREIGN KEY(change) REFERENCES changes (id),
    CONSTRAINT fk_answers_given FOREIGN KEY(given) REFERENCES changes (id)
) WITHOUT ROWID;
CREATE INDEX ix_answers_change ON answers (change);

CREATE TRIGGER answers_are_never_rewritten BEFORE UPDATE ON answers
BEGIN SELECT RAISE(ABORT, 'rule: every answer is kept'); END;

CREATE TRIGGER answers_go_only_with_their_item BEFORE DELETE ON answers
WHEN EXISTS (SELECT 1 FROM items WHERE key = OLD.item)
BEGIN SELECT RAISE(ABORT, 'rule: every answer is kept'); END;

CREATE TRIGGER answers_join_the_latest_change BEFORE INSERT ON answers
WHEN NEW.change < (SELECT max(id) FROM changes)
BEGIN SELECT RAISE(ABORT, 'rule: the past is never added to'); END;
