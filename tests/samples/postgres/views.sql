-- Views, functions, triggers and policies, and the renames and drops that reach them.
CREATE TYPE stage AS ENUM ('open', 'paid');
CREATE TABLE buyer (id serial PRIMARY KEY, name text, day date, tags text[], profile jsonb, referrer int, spare int);
CREATE TABLE sale (
  sale_id serial PRIMARY KEY, id int REFERENCES buyer, total numeric CHECK (total >= 0), stage stage DEFAULT 'open',
  at timestamptz, taxed numeric GENERATED ALWAYS AS (total * 1.2) STORED, memo text
);
CREATE INDEX open_sales ON sale ((total * 2)) WHERE stage = 'open';
CREATE FUNCTION doubled(amount numeric) RETURNS numeric LANGUAGE sql IMMUTABLE RETURN amount * 2;
CREATE FUNCTION sales_at(wanted stage, OUT sales int8) LANGUAGE sql BEGIN ATOMIC
  SELECT count(*) FROM sale WHERE stage = wanted;
END;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER touched BEFORE UPDATE OF total, memo ON sale FOR EACH ROW WHEN (NEW.total > OLD.total) EXECUTE FUNCTION touch();
CREATE POLICY own ON sale FOR SELECT USING (id IN (SELECT b.id FROM buyer b WHERE name = current_user));
GRANT SELECT, UPDATE (id) ON sale, buyer TO PUBLIC;

CREATE VIEW everything AS SELECT * FROM buyer JOIN sale USING (id);
CREATE VIEW unnamed AS
  SELECT 1, name::varchar, 'x'::text, '1'::int, CASE WHEN id > 0 THEN 1 END, tags[1], (SELECT max(total) FROM sale),
    ARRAY[id], EXISTS (SELECT FROM sale), current_date, trim(name), CAST(NULL AS double precision), coalesce(id, 0),
    now() AT TIME ZONE 'UTC', profile ->> 'a' nick, INTERVAL '1' day, referrer AS "from", day::timestamp with time zone
  FROM buyer;
CREATE VIEW ranked AS
  WITH RECURSIVE chain (member, depth) AS (
    SELECT id, 0 FROM buyer WHERE referrer IS NULL
    UNION ALL SELECT b.id, depth + 1 FROM buyer b, chain WHERE b.referrer = member
  ), totals AS MATERIALIZED (SELECT id, sum(doubled(total)) FILTER (WHERE stage = 'paid'::stage) AS paid FROM sale GROUP BY id)
  SELECT DISTINCT ON (depth) chain.*, paid, rank() OVER w, tag
  FROM (chain LEFT JOIN totals t ON t.id = member AND paid IS DISTINCT FROM 0)
  CROSS JOIN LATERAL (SELECT tags FROM buyer WHERE buyer.id = member) own, unnest(own.tags) AS tag
  WINDOW w AS (ORDER BY paid DESC NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
  ORDER BY depth, paid LIMIT 5;
CREATE VIEW listed (who) AS (SELECT name, day FROM public.buyer) UNION (SELECT memo, at::date FROM sale) ORDER BY 1;
CREATE VIEW constants AS VALUES (1, 'a'), (2, 'b');
CREATE VIEW same AS TABLE listed;
CREATE RECURSIVE VIEW numbers (n) AS SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < 5;
CREATE MATERIALIZED VIEW monthly AS
  SELECT date_trunc('month', at) AS month, percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM sale GROUP BY month;
CREATE UNIQUE INDEX ON monthly (month);
CREATE VIEW growing AS SELECT id FROM buyer;
CREATE VIEW on_growing AS SELECT id FROM growing;
CREATE OR REPLACE VIEW growing AS SELECT id, name FROM buyer;
CREATE VIEW on_spare AS SELECT spare FROM buyer;

ALTER TABLE buyer ADD later int;
ALTER TABLE buyer RENAME name TO "Full Name";
ALTER TABLE sale RENAME total TO amount;
ALTER TABLE buyer RENAME TO customer;
ALTER TABLE sale RENAME TO "order";
ALTER VIEW growing RENAME id TO customer_id;
ALTER TYPE stage RENAME VALUE 'open' TO 'due';
ALTER TYPE stage RENAME VALUE 'paid' TO 'settled';
ALTER TYPE stage RENAME TO phase;
ALTER FUNCTION doubled RENAME TO twofold;
ALTER FUNCTION touch() RENAME TO stamp;
ALTER TRIGGER touched ON "order" RENAME TO stamped;
ALTER SEQUENCE buyer_id_seq RENAME TO customer_ids;
ALTER TABLE customer DROP spare CASCADE;
CREATE TABLE hive (id int, spare int, frames int);
CREATE TABLE queen (id int, age int);
CREATE VIEW reigns AS SELECT id, frames, age FROM hive JOIN queen USING (id);
ALTER TABLE hive RENAME id TO number;
ALTER TABLE hive DROP spare;
