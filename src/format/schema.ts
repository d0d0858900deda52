/** The parts of a JSON Schema that clients read to describe an option. */
export interface PropertySchema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: PropertySchema;
}

export interface ObjectSchema {
  type: "object";
  required?: string[];
  properties: Record<string, PropertySchema>;
}
