<?xml version="1.0" encoding="UTF-8"?>
<!--
  This directory comes first on the classpath of the pipeline test's JVMs, so its files take the place of Hadoop's.
  Spark copies and serializes each of Hadoop's thousand defaults several times for a query, which took
  most of a step's time. Hadoop's code has the same defaults.
-->
<configuration>
  <property>
    <name>fs.file.impl</name>
    <value>io.tidemark.it.pipeline.world.QuickLocalFileSystem</value>
  </property>
</configuration>
