CREATE TABLE t__tidemark_old (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p) LOCATION 'file:/tmp/tidemark-golden/set_aside/t' TBLPROPERTIES ('tidemark.internal.pending' = 'OLD_MANAGED 2513290069799649010 t file:/tmp/tidemark-golden/set_aside/t')
ALTER TABLE t__tidemark_old ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/set_aside/t/p=1'
ALTER TABLE t__tidemark_old ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/set_aside/t/p=2'
