<!-- For images that replace Log4j with Logback. Logs go to the container's output, and to a file for Flink's web interface. -->
<configuration>
  <property name="line" value="%d{yyyy-MM-dd HH:mm:ss,SSS} %-5level %-60logger - %msg%n"/>
  <appender name="output" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>${line}</pattern></encoder>
  </appender>
  <appender name="file" class="ch.qos.logback.core.rolling.RollingFileAppender">
    <file>${log.file}</file>
    <encoder><pattern>${line}</pattern></encoder>
    <rollingPolicy class="ch.qos.logback.core.rolling.FixedWindowRollingPolicy">
      <fileNamePattern>${log.file}.%i</fileNamePattern>
      <maxIndex>2</maxIndex>
    </rollingPolicy>
    <triggeringPolicy class="ch.qos.logback.core.rolling.SizeBasedTriggeringPolicy">
      <maxFileSize>50MB</maxFileSize>
    </triggeringPolicy>
  </appender>
  <root level="${ROOT_LOG_LEVEL:-INFO}">
    <appender-ref ref="output"/>
    <appender-ref ref="file"/>
  </root>
</configuration>
