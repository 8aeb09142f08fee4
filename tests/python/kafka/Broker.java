import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/**
 * Runs a Kafka broker in the current folder, on the given plain, SASL and controller ports. Each
 * line of stdin is an order in JSON for Kafka's own clients, and is answered by a line of JSON. The
 * broker's Kerberos key is in broker.keytab.
 */
public class Broker {
  private final String address;
  private final Admin admin;
  private final Map<String, KafkaProducer<byte[], byte[]>> producers = new HashMap<>();

  private Broker(String address) {
    this.address = address;
    admin = Admin.create(Map.of("bootstrap.servers", address, "enable.metrics.push", "false"));
  }

  private static void start(String plain, String sasl, String controller) throws Exception {
    Properties settings = new Properties();
    settings.load(new java.io.StringReader("""
        process.roles=broker,controller
        node.id=1
        log.dirs=data
        listeners=PLAINTEXT://127.0.0.1:%s,SASL_PLAINTEXT://127.0.0.1:%s,CONTROLLER://127.0.0.1:%3$s
        controller.quorum.voters=1@127.0.0.1:%3$s
        controller.listener.names=CONTROLLER
        listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
        sasl.enabled.mechanisms=PLAIN,GSSAPI
        sasl.kerberos.service.name=kafka
        listener.name.sasl_plaintext.gssapi.sasl.jaas.config=\
        com.sun.security.auth.module.Krb5LoginModule required isInitiator=false storeKey=true \
        useKeyTab=true keyTab="broker.keytab" principal="kafka/127.0.0.1";
        listener.name.sasl_plaintext.plain.sasl.jaas.config=\
        org.apache.kafka.common.security.plain.PlainLoginModule required user_reader="open-sesame";
        transaction.state.log.num.partitions=1
        transaction.state.log.replication.factor=1
        transaction.state.log.min.isr=1
        log.retention.ms=-1
        log.cleaner.backoff.ms=100
        log.cleaner.dedupe.buffer.size=4000000
        """.formatted(plain, sasl, controller)));
    new Formatter()
        .setPrintStream(System.err)
        .setNodeId(1)
        .setClusterId(Uuid.randomUuid().toString())
        .setControllerListenerName("CONTROLLER")
        .setMetadataLogDirectory("data")
        .addDirectory("data")
        .run();
    new KafkaRaftServer(KafkaConfig.fromProps(settings), Time.SYSTEM).startup();
  }

  /** Without a name, it uses no transactions. */
  private KafkaProducer<byte[], byte[]> producer(String name) {
    return producers.computeIfAbsent(name, unused -> {
      Map<String, Object> settings = new HashMap<>(
          Map.of("bootstrap.servers", address, "enable.metrics.push", "false", "retry.backoff.ms",
              "10", "metadata.max.age.ms", "500", "max.request.size", "8000000"));
      if (!name.isEmpty())
        settings.putAll(Map.of("transactional.id", name, "compression.type", "gzip"));
      var bytes = new ByteArraySerializer();
      var made = new KafkaProducer<>(settings, bytes, bytes);
      if (!name.isEmpty())
        made.initTransactions();
      return made;
    });
  }

  private static byte[] bytes(JsonNode text) {
    return text.isNull() ? null : text.asText().getBytes(StandardCharsets.ISO_8859_1);
  }

  /** Each message is a list of its partition, value, key and timestamp. */
  private void send(String topic, JsonNode messages, String transaction) throws Exception {
    List<Future<?>> sent = new ArrayList<>();
    for (JsonNode message : messages) {
      Long time = message.get(3).isNull() ? null : message.get(3).asLong();
      sent.add(producer(transaction)
              .send(new ProducerRecord<>(topic, message.get(0).asInt(), time, bytes(message.get(2)),
                  bytes(message.get(1)))));
    }
    producer(transaction).flush();
    for (Future<?> one : sent) one.get();
  }

  private void awaitLeader(TopicPartition partition) throws InterruptedException {
    for (int tries = 0; tries < 1000; tries++) {
      try {
        admin.listOffsets(Map.of(partition, OffsetSpec.latest())).all().get();
        return;
      } catch (ExecutionException notYet) {
        Thread.sleep(10);
      }
    }
  }

  private Object obey(JsonNode order) throws Exception {
    String topic = order.path("topic").asText();
    String transaction = order.path("transaction").asText();
    int count = order.path("partitions").asInt();
    Map<String, String> settings = new HashMap<>();
    order.path("settings")
        .properties()
        .forEach(it -> settings.put(it.getKey(), it.getValue().asText()));
    switch (order.get("do").asText()) {
      case "create" ->
        admin.createTopics(List.of(new NewTopic(topic, count, (short) 1).configs(settings)))
            .all()
            .get();
      case "grow" ->
        admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(count))).all().get();
      case "delete" -> admin.deleteTopics(List.of(topic)).all().get();
      case "expire" ->
        admin
            .deleteRecords(Map.of(new TopicPartition(topic, order.get("partition").asInt()),
                RecordsToDelete.beforeOffset(order.get("before").asLong())))
            .all()
            .get();
      case "send" -> send(topic, order.get("messages"), transaction);
      case "begin" -> producer(transaction).beginTransaction();
      case "commit" -> producer(transaction).commitTransaction();
      case "abort" -> producer(transaction).abortTransaction();
      case "list" -> {
        return admin
            .listTopics(new org.apache.kafka.clients.admin.ListTopicsOptions().listInternal(true))
            .names()
            .get();
      }
      default -> throw new IllegalArgumentException(order.toString());
    }
    for (int at = 0; at < count; at++) awaitLeader(new TopicPartition(topic, at));
    return "done";
  }

  public static void main(String[] ports) throws Exception {
    try {
      start(ports[0], ports[1], ports[2]);
      Broker broker = new Broker("127.0.0.1:" + ports[0]);
      ObjectMapper json = new ObjectMapper();
      var orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = orders.readLine()) != null;) {
        System.out.println(json.writeValueAsString(broker.obey(json.readTree(line))));
      }
    } catch (Exception fault) {
      fault.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }
}
