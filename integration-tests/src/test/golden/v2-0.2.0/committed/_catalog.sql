CREATE TABLE t (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p) TBLPROPERTIES ('tidemark.internal.pending' = 'OLD_MANAGED 345975170437681635 t file:/tmp/tidemark-golden/committed/t')
ALTER TABLE t ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/committed/t/p=1'
ALTER TABLE t ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/committed/t/p=2'
