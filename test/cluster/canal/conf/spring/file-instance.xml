<?xml version="1.0" encoding="UTF-8"?>
<!-- One Canal instance, from the keys that the image's file of this name reads. It keeps no schema history. -->
<beans xmlns="http://www.springframework.org/schema/beans" xmlns:p="http://www.springframework.org/schema/p"
       xmlns:c="http://www.springframework.org/schema/c" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xsi:schemaLocation="http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd">
  <bean class="com.alibaba.otter.canal.instance.spring.support.PropertyPlaceholderConfigurer"
        p:systemPropertiesModeName="SYSTEM_PROPERTIES_MODE_OVERRIDE">
    <property name="locationNames">
      <list><value>classpath:canal.properties</value><value>classpath:${canal.instance.destination}/instance.properties</value></list>
    </property>
  </bean>
  <bean id="addresses" class="com.alibaba.otter.canal.instance.spring.support.SocketAddressEditor"/>
  <bean class="org.springframework.beans.factory.config.CustomEditorConfigurer" p:propertyEditorRegistrars-ref="addresses"/>

  <bean id="instance" class="com.alibaba.otter.canal.instance.spring.CanalInstanceWithSpring"
        p:destination="${canal.instance.destination}" p:eventParser-ref="parser" p:eventSink-ref="sink"
        p:eventStore-ref="store" p:metaManager-ref="cursor" p:alarmHandler-ref="alarms" p:mqConfig-ref="routes"/>
  <bean id="alarms" class="com.alibaba.otter.canal.common.alarm.LogAlarmHandler"/>
  <bean id="cursor" class="com.alibaba.otter.canal.meta.FileMixedMetaManager" p:dataDir="${canal.file.data.dir}"/>
  <bean id="store" class="com.alibaba.otter.canal.store.memory.MemoryEventStoreWithBuffer" p:batchMode="MEMSIZE" p:raw="false"
        p:bufferSize="${canal.instance.memory.buffer.size:16384}" p:bufferMemUnit="${canal.instance.memory.buffer.memunit:1024}"/>
  <bean id="sink" class="com.alibaba.otter.canal.sink.entry.EntryEventSink" p:eventStore-ref="store"/>
  <bean id="routes" class="com.alibaba.otter.canal.instance.core.CanalMQConfig"
        p:topic="${canal.mq.topic}" p:dynamicTopic="${canal.mq.dynamicTopic}" p:partitionsNum="${canal.mq.partitionsNum}"
        p:partitionHash="${canal.mq.partitionHash}" p:dynamicTopicPartitionNum="${canal.mq.dynamicTopicPartitionNum}"/>

  <bean id="parser" class="com.alibaba.otter.canal.parse.inbound.mysql.MysqlEventParser"
        p:destination="${canal.instance.destination}" p:slaveId="${canal.instance.mysql.slaveId:0}"
        p:eventSink-ref="sink" p:alarmHandler-ref="alarms" p:haController-ref="failover" p:eventFilter-ref="tables"
        p:masterInfo-ref="login" p:masterPosition-ref="pin" p:logPositionManager-ref="positions"
        p:connectionCharset="${canal.instance.connectionCharset:UTF-8}" p:fieldBlackFilter="${canal.instance.filter.black.field}"
        p:filterQueryDml="${canal.instance.filter.query.dml:false}" p:filterQueryDcl="${canal.instance.filter.query.dcl:false}"
        p:filterQueryDdl="${canal.instance.filter.query.ddl:false}" p:parallel="${canal.instance.parser.parallel:true}"
        p:parallelThreadSize="${canal.instance.parser.parallelThreadSize}"
        p:supportBinlogFormats="${canal.instance.binlog.format}" p:supportBinlogImages="${canal.instance.binlog.image}"/>
  <bean id="failover" class="com.alibaba.otter.canal.parse.ha.HeartBeatHAController"/>
  <bean id="tables" class="com.alibaba.otter.canal.filter.aviater.AviaterRegexFilter" c:_0="${canal.instance.filter.regex}"/>
  <bean id="login" class="com.alibaba.otter.canal.parse.support.AuthenticationInfo" p:address="${canal.instance.master.address}"
        p:username="${canal.instance.dbUsername}" p:password="${canal.instance.dbPassword}" p:defaultDatabaseName=""/>
  <bean id="pin" class="com.alibaba.otter.canal.protocol.position.EntryPosition" p:journalName="${canal.instance.master.journal.name}"
        p:position="${canal.instance.master.position}" p:timestamp="${canal.instance.master.timestamp}"/>
  <bean id="parsed" class="com.alibaba.otter.canal.parse.index.MemoryLogPositionManager"/>
  <bean id="stored" class="com.alibaba.otter.canal.parse.index.MetaLogPositionManager" c:_0-ref="cursor"/>
  <bean id="positions" class="com.alibaba.otter.canal.parse.index.FailbackLogPositionManager" c:_0-ref="parsed" c:_1-ref="stored"/>
</beans>
