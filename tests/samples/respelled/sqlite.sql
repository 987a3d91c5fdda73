-- What SQLite's catalog gives back in another form, or not at all.
CREATE TABLE stamp (id INTEGER PRIMARY KEY, day TEXT DEFAULT (date('now', '+1 day')), spare, at DATETIME DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE oven (id INTEGER PRIMARY KEY AUTOINCREMENT, heat REAL DEFAULT -1.5 CHECK (heat < 500), lit BOOLEAN DEFAULT 0 CHECK (lit IN (0, 1)));
CREATE TABLE loaf (oven_id INTEGER, "na""me" TEXT COLLATE NOCASE UNIQUE ON CONFLICT REPLACE, FOREIGN KEY (oven_id) REFERENCES oven);
CREATE INDEX hot ON oven (heat * 2 DESC) WHERE lit;
CREATE VIEW baked AS SELECT o.id, count(*) AS loaves FROM oven o JOIN loaf l ON l.oven_id = o.id GROUP BY o.id;
CREATE TRIGGER lights AFTER INSERT ON loaf BEGIN UPDATE oven SET lit = 1 WHERE id = new.oven_id; END;
