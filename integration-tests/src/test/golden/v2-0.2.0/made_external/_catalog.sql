CREATE TABLE t (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p) LOCATION 'file:/tmp/tidemark-golden/made_external/t' TBLPROPERTIES ('tidemark.internal.pending' = 'OLD_MANAGED 29442588420089870 t file:/tmp/tidemark-golden/made_external/t')
ALTER TABLE t ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/made_external/t/p=1'
ALTER TABLE t ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/made_external/t/p=2'
