<?xml version="1.0" encoding="UTF-8"?>
<!-- Gathers the jars of Ranger's own policy engine, against which Dipper's is tested. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dipper</groupId>
  <artifactId>ranger-engine</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.ranger</groupId><artifactId>ranger-plugins-common</artifactId><version>2.9.0</version></dependency>
  </dependencies>
</project>
