CREATE TABLE t (b STRING,a STRING,p INT) USING csv PARTITIONED BY (p)
ALTER TABLE t ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/still_locked/t/p=2'
ALTER TABLE t ADD PARTITION (p = 3) LOCATION 'file:/tmp/tidemark-golden/still_locked/t/p=3'
