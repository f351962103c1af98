CREATE TABLE t (b STRING,a STRING,p INT) USING csv PARTITIONED BY (p) TBLPROPERTIES ('tidemark.internal.pending' = 'NEW 8449968293429842088 t file:/tmp/tidemark-golden/created/t')
ALTER TABLE t ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/created/t/p=2'
ALTER TABLE t ADD PARTITION (p = 3) LOCATION 'file:/tmp/tidemark-golden/created/t/p=3'
CREATE TABLE t__tidemark_old (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p) LOCATION 'file:/tmp/tidemark-golden/created/t' TBLPROPERTIES ('tidemark.internal.pending' = 'OLD_MANAGED 8449968293429842088 t file:/tmp/tidemark-golden/created/t')
ALTER TABLE t__tidemark_old ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/created/t/p=1'
ALTER TABLE t__tidemark_old ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/created/t/p=2'
