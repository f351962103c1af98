CREATE TABLE t (a STRING,b STRING,p INT) USING csv PARTITIONED BY (p) TBLPROPERTIES ('tidemark.internal.pending' = 'OLD_MANAGED 9131741812240869202 t file:/tmp/tidemark-golden/tried_out/t')
ALTER TABLE t ADD PARTITION (p = 1) LOCATION 'file:/tmp/tidemark-golden/tried_out/t/p=1'
ALTER TABLE t ADD PARTITION (p = 2) LOCATION 'file:/tmp/tidemark-golden/tried_out/t/p=2'
CREATE TABLE t__tidemark_old (b STRING,a STRING,p INT) USING csv PARTITIONED BY (p) LOCATION 'file:/tmp/tidemark-golden/tried_out/t'
