source_id: orders
source_path: inbox
format: {delimiter: '||', header: true, skip: 1}
schema:
  - {name: order_id, type: long, nullable: false}
  - {name: day, type: date}
  - {name: store, type: string}
  - {name: item, type: string}
  - {name: amount, type: 'decimal(10,2)'}
quality_rules:
  - {name: no_negative_amounts, range: {column: amount, min: 0}}
target: {path: warehouse/orders, partition_by: [day]}
