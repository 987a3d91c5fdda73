-- Guarded DO blocks, as migration tools and people write them.
CREATE TABLE box (id int PRIMARY KEY, size int, label text);
DO $$ BEGIN CREATE TYPE lid AS ENUM ('on'); EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $$ BEGIN CREATE TYPE lid AS ENUM ('off'); EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $body$
<<outer_block>>
DECLARE
  found int := 0;
BEGIN
  SELECT count(*) INTO found FROM box;
  IF NOT EXISTS (SELECT 1 FROM pg_type WHERE typname = 'lid') THEN
    CREATE TABLE wrong_1 (x int);
  ELSIF EXISTS (SELECT FROM information_schema.columns WHERE table_schema = 'public' AND table_name = 'box'
                AND column_name = 'size' AND data_type = 'integer') THEN
    ALTER TABLE box ALTER size TYPE bigint;
  ELSE
    CREATE TABLE wrong_2 (x int);
  END IF;
  IF NOT EXISTS (SELECT 1 FROM pg_constraint WHERE conname = 'box_size' AND conrelid = 'public.box'::regclass) THEN
    ALTER TABLE box ADD CONSTRAINT box_size UNIQUE (size);
  END IF;
  IF to_regclass('public.box_size') IS NULL OR to_regtype('lid') IS NULL THEN
    CREATE TABLE wrong_3 (x int);
  END IF;
  IF NOT EXISTS (SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
                 WHERE c.relname = 'box_label' AND n.nspname = current_schema()) THEN
    EXECUTE 'CREATE INDEX box_label ON box (label)';
  END IF;
  IF (SELECT count(*) FROM pg_indexes WHERE tablename = 'box' AND indexname = 'box_label') = 0 THEN
    CREATE TABLE wrong_4 (x int);
  END IF;
  IF NOT EXISTS (SELECT FROM pg_enum WHERE enumlabel = 'ajar' AND enumtypid = (SELECT oid FROM pg_type WHERE typname = 'lid')) THEN
    ALTER TYPE lid ADD VALUE 'ajar';
  END IF;
  IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'box'::regclass AND attname = 'label' AND NOT attisdropped) THEN
    ALTER TABLE box RENAME label TO title;
  END IF;
  BEGIN
    ALTER TABLE box ADD weight int;
    ALTER TABLE box ADD size int;
  EXCEPTION WHEN duplicate_column OR SQLSTATE '42P07' THEN RAISE NOTICE 'there already';
  END;
  IF found > 0 THEN
    RAISE EXCEPTION 'not empty';
  END IF;
  FOR number IN 1..2 LOOP
    INSERT INTO box (id) VALUES (CASE WHEN number > 1 THEN 7 ELSE 8 END) RETURNING id INTO found;
  END LOOP;
  IF EXISTS (SELECT FROM pg_tables WHERE tablename = 'box') THEN
    RETURN;
  END IF;
  CREATE TABLE wrong_5 (x int);
END outer_block
$body$;

CREATE TABLE ledger (id int, spare int);
DO $$
DECLARE total int; has_spare boolean; owner text;
BEGIN
  SELECT count(*) INTO total FROM information_schema.columns WHERE table_name = 'ledger' AND column_name = 'note';
  has_spare := EXISTS (SELECT 1 FROM information_schema.columns WHERE table_name = 'ledger' AND column_name = 'spare');
  IF total = 0 THEN ALTER TABLE ledger ADD note text; END IF;
  IF total > 0 THEN ALTER TABLE ledger ADD unwanted text; END IF;
  IF has_spare THEN ALTER TABLE ledger DROP spare; END IF;
  SELECT tablename FROM pg_tables WHERE tablename = 'journal' INTO owner;
  IF owner IS NOT NULL THEN DROP TABLE ledger; END IF;
  PERFORM 1 FROM pg_constraint WHERE conname = 'ledger_pkey';
  IF NOT FOUND THEN ALTER TABLE ledger ADD PRIMARY KEY (id); END IF;
END $$;
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER kept BEFORE INSERT ON box FOR EACH ROW EXECUTE FUNCTION keep();
ALTER TABLE box DISABLE TRIGGER kept;
DO $$ BEGIN
  IF EXISTS (SELECT 1 FROM pg_trigger WHERE tgname = 'kept' AND tgenabled <> 'D') THEN
    CREATE TABLE wrong_state (x int);
  ELSIF EXISTS (SELECT 1 FROM pg_trigger WHERE tgname = 'kept' AND tgenabled = 'D') THEN
    CREATE TABLE right_state (x int);
  END IF;
END $$;
