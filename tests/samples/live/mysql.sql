-- One of everything that the catalog of MySQL or MariaDB spells in its own way.
CREATE TABLE barn (
  id int unsigned NOT NULL AUTO_INCREMENT PRIMARY KEY,
  name varchar(40) NOT NULL DEFAULT 'it''s a \\ barn' COMMENT 'On the ''gate''',
  word varchar(4) DEFAULT 'NULL',
  blank varchar(4) DEFAULT '',
  code char(3) CHARACTER SET latin1 COLLATE latin1_bin,
  size enum('small','it''s big') DEFAULT 'small',
  fee decimal(8,2) NOT NULL DEFAULT 1.50,
  flags bit(4) DEFAULT b'101',
  tag varbinary(4) DEFAULT 'ab',
  seen timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
  label varchar(60) DEFAULT (concat('barn', '''s')),
  shout varchar(60) GENERATED ALWAYS AS (concat(name, '''!')) STORED,
  secret int INVISIBLE,
  notes text,
  extra json,
  UNIQUE KEY barn_name (name(10), fee DESC),
  FULLTEXT KEY barn_notes (notes),
  KEY barn_size (size) COMMENT 'For the list',
  CONSTRAINT barn_fee CHECK (fee >= 0 AND name <> 'it''s')
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC COMMENT = 'Where goats sleep';

CREATE TABLE `goat ``x``` (
  id int PRIMARY KEY,
  barn_id int unsigned,
  mother int,
  legs int CHECK (legs < 5),
  CONSTRAINT goat_home FOREIGN KEY (barn_id) REFERENCES barn (id) ON DELETE CASCADE ON UPDATE SET NULL,
  FOREIGN KEY (mother) REFERENCES `goat ``x``` (id)
);

CREATE TABLE milking (day int NOT NULL, litres double) DEFAULT CHARSET = latin1
  PARTITION BY RANGE (day) (PARTITION early VALUES LESS THAN (100), PARTITION late VALUES LESS THAN MAXVALUE);

CREATE VIEW dear_barn AS SELECT id, name FROM barn WHERE fee > 1 WITH CHECK OPTION;
CREATE SQL SECURITY INVOKER VIEW barn_name AS SELECT name FROM dear_barn;
CREATE TRIGGER goat_legs BEFORE INSERT ON `goat ``x``` FOR EACH ROW SET NEW.legs = 4;
CREATE FUNCTION twice(amount int) RETURNS int DETERMINISTIC COMMENT 'Doubles' RETURN amount * 2;

DELIMITER //
CREATE PROCEDURE count_barns(IN prefix varchar(9), OUT total int) READS SQL DATA
BEGIN
  SELECT count(*) INTO total FROM barn WHERE name LIKE concat(prefix, '%');
END//
DELIMITER ;
