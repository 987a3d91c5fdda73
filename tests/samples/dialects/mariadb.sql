-- What people and tools write for MariaDB. The tests load it on a real server and compare.
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
SET FOREIGN_KEY_CHECKS = 0;

# A reference to a table that comes later.
CREATE TABLE IF NOT EXISTS `early` (
  `later_id` INT NOT NULL,
  INDEX `fk_early_later_idx` (`later_id` ASC) VISIBLE,
  CONSTRAINT `fk_early_later` FOREIGN KEY (`later_id`) REFERENCES `later` (`id`) ON DELETE NO ACTION ON UPDATE NO ACTION,
  other_id int REFERENCES later (id), third_id int, FOREIGN KEY (third_id) REFERENCES later (id))
ENGINE = InnoDB DEFAULT CHARACTER SET = utf8;
CREATE TABLE later (id int KEY, a int, b int, UNIQUE (a, b), KEY (a), UNIQUE (a), `primary` int UNIQUE);
SET FOREIGN_KEY_CHECKS = 1;

CREATE TABLE spellings (
  a serial, b bool, c integer(5) zerofill, d dec, e numeric(5), f real, g double precision(5,2), h float(30),
  i float(10), j char, k national varchar(5), l long varchar, m long varbinary, n text(100), o blob(70000), p bit,
  r datetime(0), s timestamp NULL, t json, u varchar(5) binary, v char(3) byte, w varchar(5) character set binary,
  x enum("a ",'b''c') charset latin1, y int8 signed, z binary, 2fa fixed(4,1) unsigned, date date, text text,
  status set('x','y') NOT NULL DEFAULT 'x,y' COMMENT 'it\'s; here', total int AS (c + 1) PERSISTENT,
  seen datetime(6) DEFAULT now(6) ON UPDATE CURRENT_TIMESTAMP(6), flags bit(3) DEFAULT b'101', comment varchar(9),
  id uuid DEFAULT (uuid()), FULLTEXT (text), KEY (text(10)), KEY USING BTREE (date DESC)
) COMMENT 'all of them', ROW_FORMAT=DYNAMIC AUTO_INCREMENT=7;

-- Indexes that the engine makes for foreign keys, and drops again.
CREATE TABLE child (
  a int REFERENCES later (id) ON DELETE CASCADE, b int, c int, d int, e int, f int CONSTRAINT ff REFERENCES later (id),
  CONSTRAINT nb FOREIGN KEY ib (b) REFERENCES later (id), FOREIGN KEY ic (c) REFERENCES later (id),
  FOREIGN KEY (d) REFERENCES later (id), FOREIGN KEY (d, e) REFERENCES later (a, b), CHECK (a > 0), CHECK (b > 0),
  CONSTRAINT u1 UNIQUE k1 (e), CONSTRAINT u2 UNIQUE (e, a));
ALTER TABLE child ADD INDEX ix (a, b), DROP FOREIGN KEY nb, ADD INDEX (c);
RENAME TABLE child TO moved;
ALTER TABLE moved DROP FOREIGN KEY moved_ibfk_2, DROP CONSTRAINT CONSTRAINT_2;
ALTER TABLE moved ADD FOREIGN KEY (b) REFERENCES later (id) ON DELETE SET NULL;
ALTER TABLE moved ADD KEY (b, c);
CREATE INDEX ff ON moved (f, a);
CREATE TABLE twin LIKE moved;
CREATE TABLE plain (id int, later_id int, FOREIGN KEY (later_id) REFERENCES later (id)) ENGINE=MyISAM;

-- Keys and numbering added afterwards.
CREATE TABLE post (ID bigint(20) UNSIGNED NOT NULL, title text NOT NULL, slug varchar(200), old int, CHECK (old > 0),
  size int UNIQUE CHECK (size > 0), KEY by_old (old, slug(20)), KEY only_old (old)) CHARSET utf8mb4;
ALTER TABLE `post` ADD PRIMARY KEY (`id`), ADD KEY `slug` (`slug`(191)) USING BTREE;
ALTER TABLE `post` MODIFY `ID` bigint(20) UNSIGNED NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=5;
ALTER TABLE post ADD (x int, y int NOT NULL), ADD COLUMN z int FIRST, CHANGE title heading varchar(80) AFTER slug,
  DROP old, ALGORITHM=COPY;
ALTER TABLE post ADD x text, DROP x;
ALTER TABLE post MODIFY size bigint CHECK (size > 1);
ALTER TABLE post ADD COLUMN IF NOT EXISTS y int, DROP COLUMN IF EXISTS nothing, RENAME INDEX by_old TO by_slug;
ALTER TABLE post CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_ci;
CREATE UNIQUE INDEX one_slug USING BTREE ON post (slug);
CREATE UNIQUE INDEX gone ON post (y);
DROP INDEX gone ON post;
CREATE TABLE pair (a int NOT NULL, b text, c int NOT NULL PRIMARY KEY);
ALTER TABLE pair CHANGE a b int NOT NULL, CHANGE b a text, DROP PRIMARY KEY, ADD CONSTRAINT pk PRIMARY KEY (c, b);
ALTER TABLE pair MODIFY c int;
CREATE TABLE Pair (id int, a tinytext, b text, c text CHARACTER SET utf8mb4) DEFAULT CHARSET=utf8;
ALTER TABLE Pair CONVERT TO CHARSET utf8mb4;
CREATE TABLE log (at date NOT NULL) /*!50100 PARTITION BY RANGE (year(at)) (PARTITION p0 VALUES LESS THAN (2000)) */;
ALTER TABLE log ADD PARTITION (PARTITION p1 VALUES LESS THAN MAXVALUE);
ALTER TABLE log REORGANIZE PARTITION p1 INTO (PARTITION p2 VALUES LESS THAN (9000), PARTITION p3 VALUES LESS THAN MAXVALUE);
ALTER TABLE log DROP PARTITION p2;

CREATE TABLE shard (id int, code varchar(8), body text, kept int, lost int, KEY by_code (code(8))) COLLATE latin1_bin
  PARTITION BY HASH (id) PARTITIONS 4;
ALTER TABLE shard ADD PARTITION PARTITIONS 3;
ALTER TABLE shard COALESCE PARTITION 2;
ALTER TABLE shard ALTER INDEX by_code IGNORED;
ALTER TABLE shard CONVERT TO CHARACTER SET utf8mb4;
SET @found = (SELECT COUNT(*) FROM information_schema.columns
  WHERE table_schema = DATABASE() AND table_name = 'shard' AND column_name = 'legacy');
SET @change = IF(@found > 0, 'ALTER TABLE shard DROP kept', 'SELECT 1');
PREPARE guarded FROM @change; EXECUTE guarded;
SET @change = (SELECT IF(COUNT(*) = 0, 'SELECT 1', 'ALTER TABLE shard DROP lost') FROM information_schema.statistics
  WHERE table_schema = DATABASE() AND table_name = 'shard' AND index_name = 'by_code');
PREPARE guarded FROM @change; EXECUTE guarded;
SELECT COUNT(*) INTO @found FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'shard';
SET @change = IF(@found = 0, 'ALTER TABLE shard ADD unwanted int', 'SELECT 1');
PREPARE guarded FROM @change; EXECUTE guarded;
CREATE TABLE copied (n int) SELECT b, a FROM pair;
CREATE TEMPORARY TABLE scratch (id int);

-- A view as a dump writes it: first a stand-in, then the real one.
CREATE TABLE IF NOT EXISTS headings (`heading` INT);
DROP TABLE IF EXISTS `headings`;
/*!50001 DROP VIEW IF EXISTS `headings`*/;
/*!50001 CREATE VIEW `headings` AS SELECT 1 AS `heading` */;
DROP TABLE IF EXISTS `headings`;
/*!50001 DROP VIEW IF EXISTS `headings`*/;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `headings` AS select `post`.`heading` AS `heading` from `post` */;

DELIMITER ;;
/*!50003 CREATE*/ /*!50017 DEFINER=`root`@`localhost`*/ /*!50003 TRIGGER tidy BEFORE INSERT ON post FOR EACH ROW BEGIN
  SET NEW.slug = lower(NEW.slug);
END */;;
CREATE PROCEDURE fill(IN amount int, OUT done bool) BEGIN
  CREATE TEMPORARY TABLE ghost (id int);
END;;
CREATE FUNCTION letter(amount decimal(5,2)) RETURNS varchar(9) CHARSET utf8mb4 DETERMINISTIC RETURN 'a';;
DELIMITER ;
DROP PROCEDURE fill;
INSERT INTO pair VALUES (1, 'a\'); CREATE TABLE ghost (id int);', 2);
CREATE TABLE tally (a int, b int, c int, d int, PRIMARY KEY (a) USING BTREE, UNIQUE KEY by_b USING BTREE (b),
  KEY by_c (c) USING BTREE, KEY by_d (d) USING HASH) ENGINE = MEMORY;

DELIMITER //
CREATE PROCEDURE widen() BEGIN
  IF EXISTS (SELECT * FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'tally' AND column_name = 'e') THEN
    ALTER TABLE tally ADD f int;
  ELSEIF NOT EXISTS (SELECT * FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'tally') THEN
    CREATE TABLE wrong (id int);
  ELSE
    ALTER TABLE tally ADD e int;
  END IF;
END//
CREATE PROCEDURE insist() BEGIN
  DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;
  ALTER TABLE tally ADD e int;
  ALTER TABLE tally ADD g int;
END//
DELIMITER ;
CALL widen();
CALL widen();
CALL insist();
DROP PROCEDURE widen;
DROP PROCEDURE insist;
