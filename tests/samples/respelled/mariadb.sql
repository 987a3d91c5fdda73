-- Written as people write, so that MariaDB's catalog spells nearly all of it differently.
CREATE TABLE barn (
    id INTEGER(11) UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    name VARCHAR(40) CHARACTER SET utf8mb4 NOT NULL DEFAULT "it's" COMMENT 'As painted; on the door',
    code CHAR(4) COLLATE latin1_bin DEFAULT 0,
    open BOOL DEFAULT TRUE,
    flags BIT(3) DEFAULT b'101',
    rent DECIMAL(8, 2) DEFAULT 5,
    slope DOUBLE DEFAULT '1.50',
    built DATETIME DEFAULT '2020-01-01',
    seen TIMESTAMP(3) NOT NULL DEFAULT NOW(3) ON UPDATE CURRENT_TIMESTAMP(3),
    roof ENUM('tin', 'slate') DEFAULT 'tin',
    notes JSON,
    stalls INT DEFAULT -1 CHECK (stalls != 0),
    yearly DECIMAL(10, 2) AS (rent*12) PERSISTENT,
    UNIQUE (name(10)),
    CHECK (NOT (rent < 0) AND stalls MOD 2 IN (0, 1, -1) AND LOWER(name) NOT LIKE 'x%'),
    CONSTRAINT sane CHECK (slope BETWEEN 0 AND 90 OR open)
) COMMENT 'Für Ziegen';

CREATE TABLE goat (
    id INT PRIMARY KEY,
    barn_id INT UNSIGNED,
    mother_id INT REFERENCES goat (id) ON DELETE RESTRICT,
    story TEXT,
    FULLTEXT (story),
    CONSTRAINT goat_home FOREIGN KEY (barn_id) REFERENCES barn (id) ON DELETE NO ACTION ON UPDATE CASCADE
) ENGINE = innodb DEFAULT CHARSET = utf8mb4;
ALTER TABLE barn ADD leader_id INT, ADD FOREIGN KEY (leader_id) REFERENCES goat (id);

CREATE TABLE milk (day DATE NOT NULL, litres INT) PARTITION BY RANGE (YEAR(day)) (
    PARTITION early VALUES LESS THAN (2020), PARTITION late VALUES LESS THAN MAXVALUE
);

CREATE VIEW herd AS SELECT b.name, COUNT(*) AS goats FROM barn b, goat g WHERE g.barn_id = b.id GROUP BY b.name ORDER BY 2;
CREATE VIEW everyone AS SELECT * FROM goat LEFT JOIN herd ON goats > 1 WHERE NOT EXISTS (SELECT 1 FROM milk);

DELIMITER //
CREATE FUNCTION twice(n INTEGER) RETURNS INTEGER DETERMINISTIC BEGIN RETURN n * 2; END//
CREATE PROCEDURE clear_out(IN which INT, OUT gone VARCHAR(5)) BEGIN DELETE FROM goat WHERE barn_id = which; END//
CREATE TRIGGER named BEFORE INSERT ON barn FOR EACH ROW BEGIN SET NEW.name = TRIM(NEW.name); END//
DELIMITER ;

CREATE TABLE tides (
  id int, day date DEFAULT '2020-1-5', at time DEFAULT '9:00', winds set('east', 'west') DEFAULT 'west,east',
  mark varbinary(4) DEFAULT 0x6162
);
CREATE VIEW next_tides AS
  SELECT CAST(a.id AS char) AS label, DATE_ADD(b.day, INTERVAL 1 DAY) AS next FROM tides a RIGHT JOIN tides b ON a.id = b.id;
