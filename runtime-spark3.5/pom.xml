<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 http://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.tidemark</groupId>
    <artifactId>tidemark-parent</artifactId>
    <version>0.3.0</version>
  </parent>
  <artifactId>tidemark-runtime-spark3.5_2.12</artifactId>
  <description>The jar that users of Spark 3.5, or of Hadoop 3.3, install.</description>

  <properties>
    <hadoop.version>3.3.4</hadoop.version>
    <shared.sources>${project.build.directory}/generated-sources/spark</shared.sources>
  </properties>

  <dependencies>
    <!-- Optional, since they are inside the jar: users of it must not fetch them again. -->
    <dependency>
      <groupId>io.tidemark</groupId>
      <artifactId>tidemark-commit-protocol</artifactId>
      <version>${project.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>io.tidemark</groupId>
      <artifactId>tidemark-cli</artifactId>
      <version>${project.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <!-- Or the jar would get Spark's, which is older. -->
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <version>${jackson.version}</version>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>3.5.10</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-aws</artifactId>
      <version>${hadoop.version}</version>
      <scope>provided</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.amazonaws</groupId>
      <artifactId>aws-java-sdk-s3</artifactId>
      <version>1.12.262</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>../spark/src/main/resources</directory>
      </resource>
      <resource>
        <directory>../core/src/hadoop33/resources</directory>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <!-- The sources are the Spark module's. Scala 2.12 has its Seq in another package. -->
        <artifactId>maven-antrun-plugin</artifactId>
        <version>3.2.0</version>
        <executions>
          <execution>
            <phase>generate-sources</phase>
            <goals>
              <goal>run</goal>
            </goals>
            <configuration>
              <target>
                <delete dir="${shared.sources}"/>
                <copy todir="${shared.sources}" encoding="UTF-8" preservelastmodified="true">
                  <fileset dir="../spark/src/main/java"/>
                  <fileset dir="../spark/src/spark3/java"/>
                  <fileset dir="../core/src/hadoop33/java"/>
                  <filterchain>
                    <replaceregex pattern="collection\.immutable\.(\w*Seq)\b" replace="collection.\1" flags="g"/>
                  </filterchain>
                </copy>
              </target>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>build-helper-maven-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>add-source</goal>
            </goals>
            <configuration>
              <sources>
                <source>${shared.sources}</source>
              </sources>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <!-- Otherwise a second build would shade the shaded jar. -->
          <forceCreation>true</forceCreation>
          <archive>
            <manifest>
              <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
