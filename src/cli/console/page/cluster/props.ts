import type { ClusterView } from "../../../model/console.ts";
import type { Opening } from "../actions/form.ts";

export interface ClusterProps {
  view: ClusterView;
  open: (opening: Opening) => void;
}
