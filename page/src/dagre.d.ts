// The part of dagre that the page uses. It sets a global.

interface DagreBox {
  x: number;
  y: number;
  width: number;
  height: number;
}

declare namespace dagre {
  namespace graphlib {
    class Graph {
      setGraph(options: object): void;
      graph(): { width: number; height: number };
      setNode(name: string, size: object): void;
      node(name: string): DagreBox;
      setEdge(from: string, to: string, label: object): void;
      edge(from: string, to: string): DagreBox & { points: { x: number; y: number }[] };
    }
  }
  function layout(graph: graphlib.Graph): void;
}
