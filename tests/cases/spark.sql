-- Queries that must give the same rows on Spark as on the local engine, one on each line, over the tables of
-- tests/helpers/clustered.py. Doubles there are multiples of a quarter, so that sums do not depend on their order.

-- Scans
SELECT * FROM orders
SELECT id, `__partition`, `__offset`, `__key`, `__headers` FROM orders WHERE id % 97 = 0
SELECT id FROM orders WHERE `__partition` = 1 AND `__offset` BETWEEN 100 AND 420
SELECT * FROM orders WHERE id = 1234
SELECT id FROM orders WHERE id < 0
SELECT id FROM orders WHERE `__offset` < 0
SELECT id, note FROM orders WHERE note LIKE '%é%' AND customer IN (1, 2, 3, 5, 8, 13, 21, 34, 55)
SELECT * FROM customers
SELECT name, region FROM customers WHERE region = 'north' AND credit > 100
SELECT count(DISTINCT input__file__name) FROM customers
SELECT * FROM regions
SELECT * FROM latest
SELECT count(*), sum(price) FROM latest WHERE customer > 10
SELECT * FROM big_orders WHERE quantity > 8
SELECT 1, 'no table'

-- Aggregates
SELECT count(*), count(customer), sum(quantity), min(note), max(placed), avg(weight) FROM orders
SELECT count(*), sum(quantity), min(note) FROM orders WHERE id < 0
SELECT customer, count(*), sum(price), avg(price), min(day), max(weight) FROM orders GROUP BY customer
SELECT id, count(*) FROM orders GROUP BY id
SELECT status, day, sum(quantity) FROM orders GROUP BY status, day HAVING sum(quantity) > 100
SELECT customer % 7, count(*) FILTER (WHERE quantity > 5), sum(if(rush, 1, 0)) FROM orders GROUP BY customer % 7
SELECT count(DISTINCT customer) FROM orders
SELECT count(DISTINCT customer), count(*) FROM orders WHERE id < 0
SELECT count(DISTINCT customer), count(DISTINCT day), sum(DISTINCT quantity), count(*) FROM orders
SELECT status, count(DISTINCT customer), sum(price), max(note) FROM orders GROUP BY status
SELECT status, count(DISTINCT status), count(DISTINCT 1) FROM orders GROUP BY status
SELECT status, count(DISTINCT status), count(DISTINCT day) FROM orders GROUP BY status
SELECT day, count(DISTINCT customer, status), avg(DISTINCT quantity) FROM orders GROUP BY day
SELECT status, count(DISTINCT customer) FILTER (WHERE rush) FROM orders GROUP BY status
SELECT approx_distinct(id), approx_distinct(note), count(*) FROM orders
SELECT status, approx_distinct(customer), max(struct(day, id)) FROM orders GROUP BY status
SELECT id, collect_set(status) OVER (PARTITION BY day ORDER BY id), sum(price) OVER (PARTITION BY day ORDER BY id ROWS 20 PRECEDING) FROM orders
SELECT percentile(quantity, 0.5), percentile(weight, array(0.1, 0.9)) FROM orders
SELECT customer, percentile(weight, 0.25), percentile_disc(0.5) WITHIN GROUP (ORDER BY quantity) FROM orders GROUP BY customer
SELECT status, round(stddev(weight), 6), round(corr(weight, quantity), 6) FROM orders GROUP BY status
SELECT status, sort_array(collect_set(quantity)), size(collect_list(note)) FROM orders GROUP BY status
SELECT status, collect_list(id) FROM (SELECT status, id FROM orders WHERE id < 60 ORDER BY id DESC) o GROUP BY status
SELECT DISTINCT customer, status FROM orders
SELECT DISTINCT weight * 0, cast(price AS INT) % 3 FROM orders
SELECT max(n) FROM (SELECT customer, count(*) n FROM orders GROUP BY customer) g

-- Grouping sets
SELECT status, rush, count(*), sum(price), grouping__id FROM orders GROUP BY ROLLUP (status, rush)
SELECT status, day, min(id), grouping(status) FROM orders GROUP BY CUBE (status, day)
SELECT customer, status, count(*) FROM orders GROUP BY customer, status GROUPING SETS ((customer), (customer, status))
SELECT status, rush, count(DISTINCT customer) FROM orders GROUP BY ROLLUP (status, rush)
SELECT status, count(*) FROM orders WHERE id < 0 GROUP BY ROLLUP (status)
SELECT status, rush, percentile(quantity, 0.5) FROM orders GROUP BY CUBE (status, rush)

-- Joins. Half of the orders have one customer, and a tenth have none.
SELECT o.id, c.name FROM orders o JOIN customers c ON o.customer = c.id
SELECT o.id, c.name FROM orders o LEFT JOIN customers c ON o.customer = c.id
SELECT o.id, c.name FROM orders o RIGHT JOIN customers c ON o.customer = c.id
SELECT o.id, c.name FROM orders o FULL JOIN customers c ON o.customer = c.id
SELECT c.name, o.id FROM customers c LEFT JOIN orders o ON o.customer = c.id AND o.quantity > 8
SELECT o.id FROM orders o LEFT SEMI JOIN customers c ON o.customer = c.id AND c.credit > 50
SELECT c.name FROM customers c LEFT SEMI JOIN orders o ON o.customer = c.id
SELECT o.id FROM orders o LEFT ANTI JOIN customers c ON o.customer = c.id
SELECT c.name FROM customers c LEFT ANTI JOIN orders o ON o.customer = c.id
SELECT r.code, count(*) FROM orders o CROSS JOIN regions r GROUP BY r.code
SELECT count(*), count(c.name) FROM orders o JOIN customers c ON o.customer <=> c.id
SELECT c.name, count(*) FROM orders o JOIN customers c ON o.price < c.credit AND c.id < 9 GROUP BY c.name
SELECT count(*), count(o.id), count(c.id) FROM orders o FULL JOIN customers c ON o.id + 2900 < c.credit * 20
SELECT o.id, c.id FROM orders o LEFT JOIN customers c ON o.customer = c.id OR o.id = c.id WHERE o.id < 300
SELECT a.id, b.id FROM orders a JOIN orders b ON a.id = b.id + 1 AND a.status = b.status
SELECT count(*), sum(a.quantity * b.quantity) FROM orders a JOIN orders b ON a.customer = b.customer
SELECT r.title, sum(o.price) FROM orders o JOIN customers c ON o.customer = c.id JOIN regions r ON c.region = r.code GROUP BY r.title
SELECT * FROM (SELECT id, note FROM orders) o FULL JOIN (SELECT id, name FROM customers) c USING (id)
SELECT o.id, c.name FROM orders o JOIN customers c ON o.price = c.credit
SELECT o.id, c.name FROM orders o JOIN customers c ON o.weight = c.id AND o.rush
SELECT v.n, o.id FROM (SELECT explode(array(5, 6, -1)) n) v LEFT JOIN orders o ON o.id = v.n
SELECT v.n, o.id FROM (SELECT 7 n) v FULL JOIN orders o ON o.id = v.n
SELECT o.id, t.label FROM orders o JOIN mine t ON o.customer = t.id
SELECT t.label, o.id FROM mine t LEFT JOIN orders o ON o.id = t.id

-- Windows
SELECT id, row_number() OVER (PARTITION BY customer ORDER BY id) FROM orders
SELECT id, rank() OVER (PARTITION BY status ORDER BY quantity), sum(price) OVER (PARTITION BY status, day) FROM orders
SELECT id, lag(id) OVER (PARTITION BY status ORDER BY id), count(*) OVER (PARTITION BY day), max(id) OVER (PARTITION BY customer) FROM orders
SELECT id, sum(quantity) OVER (PARTITION BY rush ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM orders
SELECT id, ntile(7) OVER (ORDER BY id), count(*) OVER () FROM orders
SELECT id, max(price) OVER (PARTITION BY status), dense_rank() OVER (ORDER BY day), min(id) OVER (PARTITION BY day) FROM orders
SELECT customer, id FROM orders QUALIFY row_number() OVER (PARTITION BY customer ORDER BY id DESC) <= 2
SELECT * FROM (SELECT status, note, row_number() OVER (PARTITION BY status ORDER BY id) n FROM orders) r WHERE n = 1
SELECT day, status, sum(price), sum(sum(price)) OVER (PARTITION BY status ORDER BY day) FROM orders GROUP BY day, status
SELECT id, percentile(quantity, 0.5) OVER (PARTITION BY day) FROM orders

-- Subqueries
SELECT id FROM orders WHERE price > (SELECT avg(price) FROM orders)
SELECT id FROM orders WHERE customer IN (SELECT id FROM customers WHERE credit > 80)
SELECT id FROM orders WHERE customer NOT IN (SELECT id FROM customers WHERE id IS NOT NULL)
SELECT id FROM orders WHERE customer NOT IN (SELECT id FROM customers)
SELECT id, customer IN (SELECT id FROM customers) FROM orders
SELECT id, customer IN (SELECT id FROM customers WHERE id = 3) FROM orders
SELECT id, customer IN (SELECT id FROM customers WHERE credit = 0.123) FROM orders
SELECT id FROM orders o WHERE EXISTS (SELECT 1 FROM customers c WHERE c.id = o.customer AND c.credit > o.price)
SELECT name FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer = c.id AND o.rush)
SELECT name, (SELECT count(*) FROM orders o WHERE o.customer = c.id) FROM customers c
SELECT id FROM orders o WHERE price > (SELECT avg(price) FROM orders p WHERE p.customer = o.customer)
SELECT name, (SELECT max(id) FROM orders o WHERE o.price < c.credit) FROM customers c
SELECT id, quantity IN (SELECT c.id FROM customers c WHERE c.credit > o.price) FROM orders o WHERE id < 400
SELECT id, customer NOT IN (SELECT p.customer FROM orders p WHERE p.day = o.day AND p.quantity = 9 AND p.rush) FROM orders o
SELECT label, (SELECT count(*) FROM orders o WHERE o.quantity < t.id) FROM mine t
SELECT name FROM customers c WHERE EXISTS (SELECT 1 FROM orders o WHERE o.customer > c.id AND EXISTS (SELECT 1 FROM regions r WHERE length(r.code) > o.quantity AND r.code <> c.region))
WITH totals AS (SELECT customer, sum(price) total FROM orders GROUP BY customer) SELECT a.customer, b.customer FROM totals a JOIN totals b ON a.customer = b.customer + 1 AND a.total > b.total
WITH top AS (SELECT id, price FROM orders ORDER BY price DESC, id LIMIT 5) SELECT a.id, b.id FROM top a, top b, regions r

-- Set operations, order and limits
SELECT customer FROM orders UNION ALL SELECT id FROM customers UNION ALL SELECT -1
SELECT customer FROM orders UNION SELECT id FROM customers
SELECT customer FROM orders INTERSECT SELECT id FROM customers
SELECT customer FROM orders EXCEPT SELECT id FROM customers
SELECT quantity FROM orders EXCEPT ALL SELECT id FROM customers
SELECT quantity FROM orders INTERSECT ALL SELECT customer FROM orders
SELECT n, count(*) FROM (SELECT quantity n FROM orders UNION ALL SELECT id FROM mine) u GROUP BY n
SELECT id, price FROM orders ORDER BY price DESC, id
SELECT id, note FROM orders ORDER BY note NULLS FIRST, id LIMIT 17
SELECT id FROM orders ORDER BY id LIMIT 5 OFFSET 2000
SELECT `__partition`, `__offset` FROM orders ORDER BY `__offset` DESC, `__partition` LIMIT 6
SELECT count(*) FROM (SELECT id FROM orders LIMIT 1500) some

-- Decimals, times, nested types and functions
SELECT status, sum(price * quantity), avg(price / 3), sum(cast(price AS DECIMAL(38,10)) * 1000000000000) FROM orders GROUP BY status
SELECT price, count(*) FROM orders GROUP BY price
SELECT placed - TIMESTAMP '2031-01-01 00:00:00', cast(placed AS TIMESTAMP WITH LOCAL TIME ZONE), count(*) FROM orders GROUP BY placed
SELECT date_format(placed, 'yyyy-MM'), min(day + INTERVAL '1' MONTH), count(DISTINCT current_timestamp()) FROM orders GROUP BY date_format(placed, 'yyyy-MM')
SELECT tags, count(*) FROM orders GROUP BY tags
SELECT address, max(tags), min(address.zip) FROM orders GROUP BY address
SELECT tag, sum(extras['a']) FROM orders LATERAL VIEW OUTER explode(tags) t AS tag GROUP BY tag
SELECT a.id, a.extras, b.address, create_union(a.id % 2, a.note, b.tags) FROM orders a JOIN orders b ON a.id = b.id
SELECT cast(status AS CHAR(6)), cast(note AS VARCHAR(2)), binary(status), count(*) FROM orders GROUP BY cast(status AS CHAR(6)), cast(note AS VARCHAR(2)), binary(status)
SELECT initials(note), round(geometric_mean(quantity), 6) FROM orders GROUP BY initials(note)
SELECT discounted(price), mask(note), regexp_extract(note, '(\\d+)', 1), md5(note) FROM orders
