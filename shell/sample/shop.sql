-- A small online shop: the diagram that Crowfoot opens with.

CREATE TYPE order_status AS ENUM ('placed', 'paid', 'shipped', 'delivered', 'cancelled');
CREATE TYPE payment_method AS ENUM ('card', 'transfer', 'voucher');
CREATE DOMAIN email_address AS text CHECK (VALUE LIKE '%@%');

CREATE TABLE countries (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    code char(2) NOT NULL UNIQUE,
    name text NOT NULL
);

CREATE TABLE customers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email email_address NOT NULL,
    full_name text NOT NULL,
    phone varchar(32),
    referrer_id bigint REFERENCES customers ON DELETE SET NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX customers_email_key ON customers (lower(email));
CREATE INDEX ON customers (referrer_id);
COMMENT ON TABLE customers IS 'People who have an account, whether or not they have ordered.';
COMMENT ON COLUMN customers.referrer_id IS 'The customer whose invitation they accepted.';

CREATE TABLE customer_profiles (
    customer_id bigint PRIMARY KEY REFERENCES customers ON DELETE CASCADE,
    birthday date,
    locale varchar(12) NOT NULL DEFAULT 'en',
    wants_newsletter boolean NOT NULL DEFAULT false
);

CREATE TABLE addresses (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id bigint NOT NULL REFERENCES customers ON DELETE CASCADE,
    country_id bigint NOT NULL REFERENCES countries,
    street text NOT NULL,
    city text NOT NULL,
    postcode varchar(16)
);
CREATE INDEX ON addresses (customer_id);
CREATE INDEX ON addresses (country_id);

CREATE TABLE brands (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    website text
);

CREATE TABLE categories (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    parent_id bigint REFERENCES categories,
    name text NOT NULL,
    slug text NOT NULL UNIQUE
);
CREATE INDEX ON categories (parent_id);

CREATE TABLE products (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    brand_id bigint REFERENCES brands ON DELETE SET NULL,
    category_id bigint NOT NULL REFERENCES categories,
    name text NOT NULL,
    description text,
    attributes jsonb NOT NULL DEFAULT '{}',
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON products (brand_id);
CREATE INDEX ON products (category_id);
CREATE INDEX products_attributes_idx ON products USING gin (attributes);
COMMENT ON TABLE products IS 'What the shop lists. A customer buys one of its variants.';

CREATE TABLE product_variants (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    product_id bigint NOT NULL REFERENCES products ON DELETE CASCADE,
    sku varchar(40) NOT NULL UNIQUE,
    price numeric(12, 2) NOT NULL CHECK (price >= 0),
    weight_grams integer
);
CREATE INDEX ON product_variants (product_id) INCLUDE (price);

CREATE TABLE product_images (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    product_id bigint NOT NULL REFERENCES products ON DELETE CASCADE,
    url text NOT NULL,
    sort_order smallint NOT NULL,
    UNIQUE (product_id, sort_order)
);

CREATE TABLE tags (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE
);

CREATE TABLE product_tags (
    product_id bigint REFERENCES products ON DELETE CASCADE,
    tag_id bigint REFERENCES tags ON DELETE CASCADE,
    PRIMARY KEY (product_id, tag_id)
);
CREATE INDEX ON product_tags (tag_id);

CREATE TABLE reviews (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    product_id bigint NOT NULL REFERENCES products ON DELETE CASCADE,
    customer_id bigint NOT NULL REFERENCES customers ON DELETE CASCADE,
    rating smallint NOT NULL CHECK (rating BETWEEN 1 AND 5),
    body text,
    UNIQUE (product_id, customer_id)
);
CREATE INDEX ON reviews (customer_id);

CREATE TABLE carts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id bigint UNIQUE REFERENCES customers ON DELETE CASCADE,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE cart_items (
    cart_id bigint REFERENCES carts ON DELETE CASCADE,
    variant_id bigint REFERENCES product_variants ON DELETE CASCADE,
    quantity integer NOT NULL DEFAULT 1 CHECK (quantity > 0),
    PRIMARY KEY (cart_id, variant_id)
);
CREATE INDEX ON cart_items (variant_id);

CREATE TABLE coupons (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    code varchar(24) NOT NULL UNIQUE,
    percent_off smallint NOT NULL CHECK (percent_off BETWEEN 1 AND 100),
    expires_at timestamptz
);

CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    customer_id bigint NOT NULL REFERENCES customers ON DELETE RESTRICT,
    address_id bigint NOT NULL REFERENCES addresses,
    coupon_id bigint REFERENCES coupons ON DELETE SET NULL,
    stage order_status NOT NULL DEFAULT 'placed',
    placed_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON orders (customer_id, placed_at DESC);
CREATE INDEX ON orders (address_id);
CREATE INDEX ON orders (coupon_id) WHERE coupon_id IS NOT NULL;
COMMENT ON TABLE orders IS 'A checked-out cart. Orders are kept for the accounts, and never deleted.';

CREATE TABLE order_items (
    order_id bigint REFERENCES orders ON DELETE CASCADE,
    line_number smallint,
    variant_id bigint NOT NULL REFERENCES product_variants,
    quantity integer NOT NULL CHECK (quantity > 0),
    unit_price numeric(12, 2) NOT NULL,
    total numeric(14, 2) GENERATED ALWAYS AS (quantity * unit_price) STORED,
    PRIMARY KEY (order_id, line_number)
);
CREATE INDEX ON order_items (variant_id);
COMMENT ON COLUMN order_items.unit_price IS 'The price when the order was placed.';

CREATE TABLE order_events (
    order_id bigint NOT NULL REFERENCES orders ON DELETE CASCADE,
    happened_at timestamptz NOT NULL,
    stage order_status NOT NULL,
    PRIMARY KEY (order_id, happened_at)
) PARTITION BY RANGE (happened_at);
CREATE TABLE order_events_2026 PARTITION OF order_events
    FOR VALUES FROM ('2026-01-01 00:00:00+00') TO ('2027-01-01 00:00:00+00');
CREATE TABLE order_events_other PARTITION OF order_events DEFAULT;

CREATE TABLE payments (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    order_id bigint NOT NULL REFERENCES orders,
    method payment_method NOT NULL,
    amount numeric(12, 2) NOT NULL,
    captured_at timestamptz
);
CREATE INDEX ON payments (order_id);

CREATE TABLE refunds (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    payment_id bigint NOT NULL REFERENCES payments,
    amount numeric(12, 2) NOT NULL CHECK (amount > 0),
    reason text
);
CREATE INDEX ON refunds (payment_id);

CREATE TABLE warehouses (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    country_id bigint NOT NULL REFERENCES countries,
    name text NOT NULL
);
CREATE INDEX ON warehouses (country_id);

CREATE TABLE stock_levels (
    warehouse_id bigint REFERENCES warehouses ON DELETE CASCADE,
    variant_id bigint REFERENCES product_variants ON DELETE CASCADE,
    on_hand integer NOT NULL DEFAULT 0,
    reserved integer NOT NULL DEFAULT 0,
    PRIMARY KEY (warehouse_id, variant_id),
    CONSTRAINT stock_levels_reserved_fits CHECK (reserved <= on_hand)
);
CREATE INDEX ON stock_levels (variant_id);

CREATE TABLE carriers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    tracking_url text
);

CREATE TABLE shipments (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    warehouse_id bigint NOT NULL REFERENCES warehouses,
    carrier_id bigint NOT NULL REFERENCES carriers,
    tracking_code varchar(64),
    shipped_at timestamptz
);
CREATE INDEX ON shipments (warehouse_id);
CREATE INDEX ON shipments (carrier_id);

CREATE TABLE shipment_items (
    shipment_id bigint REFERENCES shipments ON DELETE CASCADE,
    order_id bigint,
    line_number smallint,
    quantity integer NOT NULL,
    PRIMARY KEY (shipment_id, order_id, line_number),
    FOREIGN KEY (order_id, line_number) REFERENCES order_items
);
CREATE INDEX ON shipment_items (order_id, line_number);

CREATE VIEW order_totals AS
SELECT orders.id AS order_id, orders.customer_id, sum(order_items.total) AS total
FROM orders
JOIN order_items ON order_items.order_id = orders.id
GROUP BY orders.id;

CREATE FUNCTION touch_updated_at() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.updated_at := now();
    RETURN NEW;
END;
$$;

CREATE TRIGGER products_touch BEFORE UPDATE ON products FOR EACH ROW EXECUTE FUNCTION touch_updated_at();
