CREATE TABLE t (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p)
ALTER TABLE t ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/keyed/t/p=1'
ALTER TABLE t ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/keyed/t/p=2'
