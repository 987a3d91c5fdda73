-- One of everything that PostgreSQL's catalog holds and Crowfoot models.
CREATE SCHEMA "Farm";
COMMENT ON SCHEMA "Farm" IS 'Out of doors';
CREATE EXTENSION btree_gist;
CREATE TYPE "Farm".mood AS ENUM ('calm', 'it''s cross');
CREATE DOMAIN litres AS numeric(6, 2) NOT NULL DEFAULT 0 CONSTRAINT litres_positive CHECK (VALUE >= 0);
CREATE TYPE spot AS (x integer, label text COLLATE "C");
CREATE TYPE span AS RANGE (subtype = double precision);
CREATE SEQUENCE ticket AS smallint INCREMENT BY -2 CACHE 5 CYCLE;

CREATE TABLE barn (
  id serial PRIMARY KEY,
  gone integer,
  name varchar(40) COLLATE "C" NOT NULL DEFAULT 'new',
  moods "Farm".mood[],
  loud text GENERATED ALWAYS AS (upper(name)) STORED,
  booked tstzrange,
  CONSTRAINT barn_name UNIQUE (name) INCLUDE (id) WITH (fillfactor = 70) DEFERRABLE INITIALLY DEFERRED,
  CONSTRAINT barn_booked EXCLUDE USING gist (id WITH =, booked WITH &&) DEFERRABLE
) WITH (fillfactor = 80);
ALTER TABLE barn DROP COLUMN gone;
ALTER TABLE barn ALTER COLUMN loud SET STORAGE EXTERNAL, ALTER COLUMN loud SET STATISTICS 50;
ALTER TABLE barn ADD CONSTRAINT barn_named CHECK (name <> '') NOT VALID;
CREATE INDEX barn_mixed ON barn (lower(loud) text_pattern_ops, (id + 1) DESC NULLS LAST, loud COLLATE "C") INCLUDE (name)
  WHERE moods IS NOT NULL;
COMMENT ON TABLE barn IS 'Where goats sleep';
COMMENT ON COLUMN barn.name IS 'On the ''gate''';
COMMENT ON INDEX barn_mixed IS 'For the list';

CREATE UNLOGGED TABLE "Farm"."Goat ""x""" (
  id bigint GENERATED ALWAYS AS IDENTITY (START WITH 10) PRIMARY KEY,
  barn_id integer REFERENCES barn MATCH FULL ON DELETE CASCADE ON UPDATE SET NULL
);

CREATE TABLE animal (legs integer NOT NULL CHECK (legs < 5));
CREATE TABLE hen (eggs integer) INHERITS (animal);

CREATE TABLE milking (day date, barn_id integer REFERENCES barn, yield litres, PRIMARY KEY (day)) PARTITION BY RANGE (day);
CREATE TABLE milking_early PARTITION OF milking FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE "Farm".milking_rest PARTITION OF milking DEFAULT;
CREATE INDEX milking_barn ON milking (barn_id);

CREATE FUNCTION shout(word text) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT upper(word) $$;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE PROCEDURE rest(hours integer) LANGUAGE sql AS $$ SELECT 1 $$;
CREATE AGGREGATE total(integer) (SFUNC = int4pl, STYPE = integer, INITCOND = '0');
CREATE TRIGGER milking_touch AFTER UPDATE OF yield ON milking FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER barn_touch BEFORE INSERT ON barn FOR EACH ROW EXECUTE FUNCTION touch();
ALTER TABLE barn DISABLE TRIGGER barn_touch;

CREATE VIEW barn_list WITH (security_barrier = true) AS SELECT id, shout(name) AS name FROM barn;
CREATE MATERIALIZED VIEW barn_count AS SELECT count(id) AS barns FROM barn_list;
CREATE UNIQUE INDEX barn_count_barns ON barn_count (barns);

ALTER TABLE barn ENABLE ROW LEVEL SECURITY;
CREATE POLICY barn_open ON barn FOR SELECT USING (name <> 'shut');
CREATE RULE hen_stays AS ON DELETE TO hen DO INSTEAD NOTHING;
GRANT SELECT ON barn_list TO PUBLIC;
GRANT UPDATE (eggs) ON hen TO PUBLIC;
