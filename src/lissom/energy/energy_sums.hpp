#pragma once

namespace lissom {

struct EnergySums {
  double total = 0;
  double elastic = 0;
  double inverted_corners = 0;  ///< four for each tet whose volume is not positive

  EnergySums& operator+=(const EnergySums& other) {
    total += other.total;
    elastic += other.elastic;
    inverted_corners += other.inverted_corners;
    return *this;
  }
};

}  // namespace lissom
