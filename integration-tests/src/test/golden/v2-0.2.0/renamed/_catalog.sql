CREATE TABLE t__tidemark_old (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p) LOCATION 'file:/tmp/tidemark-golden/renamed/t' TBLPROPERTIES ('tidemark.internal.pending' = 'OLD_MANAGED 3001989361069244679 t file:/tmp/tidemark-golden/renamed/t')
ALTER TABLE t__tidemark_old ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/renamed/t/p=1'
ALTER TABLE t__tidemark_old ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/renamed/t/p=2'
