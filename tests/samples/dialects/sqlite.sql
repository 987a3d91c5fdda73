-- What people and tools write for SQLite. The tests load it with sqlite3 and compare.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "song" ("id" integer PRIMARY KEY AUTOINCREMENT NOT NULL, album_id REFERENCES Album
  ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED, [the title] VARCHAR (20) NOT NULL ON CONFLICT REPLACE DEFAULT "x",
  `plays` UNSIGNED BIG INT DEFAULT -1, 'quoted' DECIMAL(10, 2) CONSTRAINT positive CHECK ("quoted" > 0), key, index_ text
  COLLATE NOCASE UNIQUE, day TEXT DEFAULT (date('now', '+1 day')), twice AS (plays * 2) STORED);
CREATE TABLE album (id INTEGER, title TEXT, spare, PRIMARY KEY (id AUTOINCREMENT) UNIQUE (title COLLATE nocase DESC));
CREATE TABLE tag (name TEXT, song INT, PRIMARY KEY (name, song), FOREIGN KEY (song) REFERENCES song) WITHOUT ROWID, STRICT;
CREATE UNIQUE INDEX main.by_title ON song (lower([the title]) DESC, plays) WHERE plays > 0;
CREATE INDEX "by_album" ON "song" ('album_id');
CREATE VIRTUAL TABLE lyrics USING fts5(line, song UNINDEXED, tokenize = 'porter');
CREATE VIRTUAL TABLE places USING rtree(id, west, east);
CREATE VIEW titles (name) AS SELECT title FROM album;
CREATE TRIGGER counted AFTER UPDATE OF plays ON song WHEN new.plays > 9 BEGIN
  UPDATE song SET key = CASE WHEN 1 THEN 2 END; SELECT RAISE(IGNORE);
END;
COMMIT;

-- A rebuild: references wait for the name.
DROP VIEW titles;
CREATE TABLE new_album (id INTEGER NOT NULL PRIMARY KEY, title TEXT NOT NULL, parent REFERENCES album (id), old);
INSERT INTO new_album (id, title) SELECT id, title FROM album;
DROP TABLE album;
ALTER TABLE new_album RENAME TO album;
CREATE VIEW titles AS SELECT title FROM album;

-- A rename: references follow the table, unless the old behaviour is asked for.
CREATE TABLE label (id INTEGER PRIMARY KEY);
CREATE TABLE deal (label_id INTEGER REFERENCES label (id));
ALTER TABLE label RENAME TO company;
PRAGMA legacy_alter_table = ON;
ALTER TABLE company RENAME TO company_old;
CREATE TABLE company (id INTEGER PRIMARY KEY, name TEXT);
DROP TABLE company_old;
PRAGMA legacy_alter_table = OFF;

ALTER TABLE ALBUM RENAME title TO name;
ALTER TABLE album DROP old;
ALTER TABLE album ADD company_id int REFERENCES company ON DELETE SET NULL;
ALTER TABLE deal ADD size int CHECK (size > 0);
ALTER TABLE deal ADD song_id int REFERENCES song;
ALTER TABLE deal DROP COLUMN size;
ALTER TABLE deal DROP COLUMN song_id;
CREATE TEMPORARY TABLE __temp__deal AS SELECT label_id FROM deal;
DROP TABLE __temp__deal;
CREATE TABLE copied AS SELECT id, "the title", quoted, key FROM song;
CREATE TABLE doubled AS SELECT id, quoted, id, id FROM song;
