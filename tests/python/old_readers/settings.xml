<!-- Hive's POMs name other repositories, but all that the tests need is in Central. -->
<settings>
  <mirrors>
    <mirror>
      <id>nowhere</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///nonexistent</url>
    </mirror>
  </mirrors>
</settings>
