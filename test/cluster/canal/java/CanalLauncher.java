package com.alibaba.otter.canal.deployer;

import com.alibaba.otter.canal.connector.kafka.producer.CanalKafkaProducer;
import com.alibaba.otter.canal.instance.spring.SpringCanalInstanceGenerator;
import com.alibaba.otter.canal.server.CanalMQStarter;
import com.alibaba.otter.canal.server.embedded.CanalServerWithEmbedded;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;

/** Stands where the image's launcher does, and starts Canal's real libraries from the same canal.properties. */
public class CanalLauncher {
  public static void main(String[] args) throws Exception {
    Properties settings = new Properties();
    settings.load(ClassLoader.getSystemResourceAsStream("canal.properties"));
    if (!"kafka".equals(settings.getProperty("canal.serverMode")) || settings.containsKey("canal.admin.port"))
      throw new IllegalArgumentException("Only canal.serverMode=kafka is served here, with no admin port");
    String destination = settings.getProperty("canal.destinations");

    CanalKafkaProducer producer = new CanalKafkaProducer();
    producer.init(settings);
    SpringCanalInstanceGenerator instances = new SpringCanalInstanceGenerator();
    instances.setSpringXml(settings.getProperty("canal.instance.global.spring.xml"));
    CanalServerWithEmbedded server = CanalServerWithEmbedded.instance();
    server.setCanalInstanceGenerator(instances);
    server.setMetricsPort(Integer.parseInt(settings.getProperty("canal.metrics.pull.port")));
    server.start();
    server.start(destination);
    Runtime.getRuntime().addShutdownHook(new Thread(server::stop));
    new CanalMQStarter(producer).start(destination);
    new CountDownLatch(1).await();
  }
}
