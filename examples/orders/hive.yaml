source_id: orders
format: {delimiter: '||', header: true}
schema:
  - {name: order_id, type: long, nullable: false}
  - {name: day, type: date}
  - {name: store, type: string}
  - {name: item, type: string}
  - {name: amount, type: 'decimal(10,2)'}
target:
  path: hdfs:///tmp/cleave-guide/orders
  database: cleave_guide
  table: orders
  metastore: auto
  storage_format: orc
  partition_by: [day]
