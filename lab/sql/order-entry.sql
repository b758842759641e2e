-- A TPC-C-like order-entry database: :scale warehouses of 10 districts, :customers customers a
-- district and :items items. Rows are about as wide as TPC-C's. It is not TPC-C, nor DBT-2.
CREATE TABLE warehouse (w int, tax numeric(4, 4), ytd bigint, address char(70));
CREATE TABLE district (w int, d int, tax numeric(4, 4), ytd bigint, next_order int, address char(70));
CREATE TABLE customer (w int, d int, c int, discount numeric(4, 4), balance bigint, payments int,
                       deliveries int, details char(560));
CREATE TABLE history (w int, d int, c int, paid timestamp, amount int, details char(24));
CREATE TABLE item (i int, price int, details char(70));
CREATE TABLE stock (w int, i int, quantity int, ytd int, orders int, details char(280));
CREATE TABLE orders (w int, d int, o int, c int, entered timestamp, carrier int);
CREATE TABLE new_order (w int, d int, o int);
CREATE TABLE order_line (w int, d int, o int, line int, i int, delivered timestamp, quantity int,
                         amount int, details char(24));

INSERT INTO warehouse SELECT w, 0.1, 0, '' FROM generate_series(1, :scale) w;
INSERT INTO district SELECT w, d, 0.1, 0, :customers + 1, '' FROM warehouse, generate_series(1, 10) d;
INSERT INTO customer
  SELECT w, d, c, 0.05, 0, 0, 0, '' FROM district, generate_series(1, :customers) c ORDER BY 1, 2, 3;
INSERT INTO item SELECT i, 100 + (hashint4(i) & 8191), '' FROM generate_series(1, :items) i;
INSERT INTO stock
  SELECT w, i, 10 + (hashint4(w + i) & 63), 0, 0, '' FROM warehouse, item ORDER BY 1, 2;
-- Each customer has one order, and the last 30% of a district's orders await delivery.
INSERT INTO orders
  SELECT w, d, c, c, '2007-06-14', CASE WHEN c <= 0.7 * :customers THEN 1 END FROM customer;
INSERT INTO new_order SELECT w, d, o FROM orders WHERE carrier IS NULL;
INSERT INTO order_line
  SELECT w, d, o, line, 1 + (hashtext(concat_ws(' ', w, d, o, line)) & 2147483647) % :items,
         CASE WHEN carrier IS NOT NULL THEN entered END, 5, 500, ''
    FROM orders, generate_series(1, 10) line ORDER BY 1, 2, 3, 4;

ALTER TABLE warehouse ADD PRIMARY KEY (w);
ALTER TABLE district ADD PRIMARY KEY (w, d);
ALTER TABLE customer ADD PRIMARY KEY (w, d, c);
ALTER TABLE item ADD PRIMARY KEY (i);
ALTER TABLE stock ADD PRIMARY KEY (w, i);
ALTER TABLE orders ADD PRIMARY KEY (w, d, o);
ALTER TABLE new_order ADD PRIMARY KEY (w, d, o);
ALTER TABLE order_line ADD PRIMARY KEY (w, d, o, line);
CREATE INDEX ON orders (w, d, c, o);
