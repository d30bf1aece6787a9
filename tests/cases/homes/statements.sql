-- One of each thing that a home stores. The topic has the orders 0 to 4999.
CREATE DATABASE shop COMMENT 'Kept for upgrades' WITH DBPROPERTIES ('team' = 'ø');
USE shop;
CREATE EXTERNAL TABLE orders (id INT COMMENT 'it\'s unique', card STRING, region STRING, total DECIMAL(8,2))
STORED BY 'org.apache.hadoop.hive.kafka.KafkaStorageHandler'
TBLPROPERTIES ('kafka.topic' = 'orders', 'kafka.bootstrap.servers' = '${brokers}');
CREATE EXTERNAL TABLE copies (id INT)
STORED BY 'org.apache.hadoop.hive.kafka.KafkaStorageHandler'
TBLPROPERTIES ('kafka.topic' = 'copies', 'kafka.bootstrap.servers' = '${brokers}', 'kafka.write.semantic' = 'EXACTLY_ONCE');
INSERT INTO copies (id) VALUES (-1);

CREATE INDEX by_id ON TABLE orders (id) EVERY 9 HOURS;
CREATE INDEX by_card ON TABLE orders (card) AS 'NGRAM';

CREATE TABLE archive (id INT, total DECIMAL(8,2)) PARTITIONED BY (region STRING);
CREATE PIPE archiving PROPERTIES ('dipper.pipe.step.offsets' = '3000') AS INSERT INTO archive SELECT id, total, region FROM orders;
CREATE PIPE copying AS INSERT INTO copies (id) SELECT id FROM orders WHERE id % 1000 = 0;
CREATE PIPE resting EVERY 2 HOURS AS INSERT INTO archive SELECT id, total, region FROM orders;
ALTER PIPE resting PAUSE;
RUN PIPE archiving;
RUN PIPE copying;
ANALYZE TABLE archive PARTITION (region) COMPUTE STATISTICS;

CREATE TABLE notes (text STRING, tags ARRAY<STRING>) ROW FORMAT DELIMITED FIELDS TERMINATED BY ';';
INSERT INTO notes VALUES ('é', array('a', 'b'));
APPLY CHANGES INTO cities FROM (SELECT * FROM (VALUES (1, 'Oslo', 10), (1, 'Lyon', 30), (2, 'gone', 20)) e (id, city, seen))
KEYS (id) APPLY AS DELETE WHEN city = 'gone' SEQUENCE BY seen STORED AS SCD TYPE 2;

CREATE VIEW large AS SELECT id FROM orders WHERE total > 2499;
CREATE MACRO twice(n INT) 2 * n;
CREATE FUNCTION initials AS 'initials' USING FILE '${home}/functions.so';

CREATE ROLE clerks;
GRANT clerks TO USER ann;
GRANT SELECT (id, card, region) ON TABLE orders TO ROLE clerks;
ALTER TABLE notes SET OWNER USER bea;
ALTER TABLE orders ALTER COLUMN card SET MASK mask_show_last_n(card, 2) EXCEPT ROLE admin;
ALTER TABLE orders SET ROW FILTER region = 'north' EXCEPT ROLE admin;
