-- One of each kind of object, so that every part of the stored formats is in the samples beside this file.
CREATE SCHEMA archive;
CREATE EXTENSION citext;
CREATE TYPE binding AS ENUM ('paper', 'cloth');
CREATE TYPE span AS (first_page integer, last_page integer);
CREATE DOMAIN isbn AS text NOT NULL CHECK (length(VALUE) = 13);
CREATE TABLE author (id serial PRIMARY KEY, name text COLLATE "C" NOT NULL, born date);
CREATE TABLE book (
    id bigint GENERATED ALWAYS AS IDENTITY (START WITH 100) PRIMARY KEY,
    author_id integer REFERENCES author ON DELETE SET NULL DEFERRABLE,
    code isbn UNIQUE,
    cover binding DEFAULT 'paper',
    pages integer CHECK (pages > 0),
    sheets integer GENERATED ALWAYS AS (pages / 2) STORED
) WITH (fillfactor = 90);
CREATE INDEX book_long ON book (lower(code), pages DESC) INCLUDE (cover) WHERE pages > 500;
COMMENT ON TABLE book IS 'Every title on the shelves';
CREATE TABLE archive.writer () INHERITS (author);
CREATE TABLE loan (book_id bigint NOT NULL REFERENCES book, day date NOT NULL) PARTITION BY RANGE (day);
CREATE TABLE loan_2020 PARTITION OF loan FOR VALUES FROM ('2020-01-01') TO ('2021-01-01');
CREATE VIEW long_book AS SELECT id, pages FROM book WHERE pages > 500;
CREATE FUNCTION unchanged() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER book_changed BEFORE UPDATE ON book FOR EACH ROW EXECUTE FUNCTION unchanged();
CREATE POLICY everyone ON book USING (true);
