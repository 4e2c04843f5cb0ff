// hinged_chain.cdae and models/bricard.cdae in Simbody, as trees of Pin joints. Constraints close Bricard's loop.
//   simbody_bodies N|bricard METHOD ACCURACY UNTIL     prints: x y z cpu_seconds steps evaluations
#include "simbody_run.h"

// Every body's frame is at its centre, and parallel to the world's as built.
static MobilizedBody hinge(MobilizedBody parent, Vec3 parent_centre, Real mass, Vec3 moments, Vec3 centre, Vec3 at,
                           Vec3 axis) {
  Rotation frame(UnitVec3(axis), ZAxis);
  Body::Rigid body(MassProperties(mass, Vec3(0), Inertia(moments)));
  return MobilizedBody::Pin(parent, Transform(frame, at - parent_centre), body, Transform(frame, at - centre));
}

static std::vector<MobilizedBody> chain(SimbodyMatterSubsystem &matter, int count) {
  std::vector<MobilizedBody> links{matter.Ground()};
  Real length = 1.0 / count;
  for (int k = 1; k <= count; k++)
    links.push_back(hinge(links.back(), Vec3(0, 0, k > 1 ? -(k - 1.5) * length : 0), length,
                          Vec3(1, 1, 0.1) * cube(length) / 12, Vec3(0, 0, -(k - 0.5) * length),
                          Vec3(0, 0, -(k - 1) * length), Vec3(1 - k % 2, k % 2, 0)));
  return links;
}

static std::vector<MobilizedBody> bricard(SimbodyMatterSubsystem &matter) {
  const Vec3 corner[] = {{0, 0, 0}, {1, 0, 0}, {1, -1, 0}, {1, -1, 1}, {0, -1, 1}, {0, 0, 1}};
  std::vector<MobilizedBody> bars{matter.Ground()};
  Vec3 last(0);
  for (int k = 0; k < 5; k++) {
    Vec3 centre = (corner[k] + corner[k + 1]) / 2, axis(0);
    Vec3 sides = Vec3(0.1) + 0.9 * (corner[k + 1] - corner[k]).abs();
    Vec3 moments = (Vec3(sides.normSqr()) - sides.elementwiseMultiply(sides)) / 12;
    axis[(k + 1) % 3] = 1;
    bars.push_back(hinge(bars.back(), last, 1, moments, centre, corner[k], axis));
    last = centre;
  }
  Constraint::Ball(matter.Ground(), corner[5], bars[5], corner[5] - last);
  Constraint::ConstantAngle(matter.Ground(), UnitVec3(YAxis), bars[5], UnitVec3(XAxis));
  Constraint::ConstantAngle(matter.Ground(), UnitVec3(ZAxis), bars[5], UnitVec3(XAxis));
  return bars;
}

int main(int argc, char **argv) {
  if (argc != 5) return std::fprintf(stderr, "usage: simbody_bodies N|bricard METHOD ACCURACY UNTIL\n"), 2;
  int count = std::atoi(argv[1]);
  MultibodySystem system;
  SimbodyMatterSubsystem matter(system);
  GeneralForceSubsystem forces(system);
  forces.setNumberOfThreads(1);
  Force::UniformGravity(forces, matter, count ? Vec3(0, 0, -9.81) : Vec3(0, -9.81, 0));
  std::vector<MobilizedBody> bodies = count ? chain(matter, count) : bricard(matter);
  State state = system.realizeTopology();
  if (count) {
    bodies[1].setOneQ(state, 0, 0.5);
    bodies[2].setOneQ(state, 0, 0.3);
  }
  run(system, state, bodies[count ? count : 2], std::atof(argv[3]), std::atof(argv[4]), argv[2]);
}
