import type { OpTable } from '../call';
import { matMulNBits, matMulWidened } from './blocks';
import { dequantizeLinear, dynamicQuantizeLinear, quantizeLinear } from './conversions';
import { dynamicQuantizeLstm } from './lstm';
import { convInteger, matMulInteger, qGemm, qLinearConv, qLinearMatMul } from './products';
import { gatherBlockQuantized, gatherBytes } from './tables';
import { THROUGH_FLOATS } from './through-floats';

export const QUANTIZED_OPS: OpTable = {
  ...THROUGH_FLOATS,
  ConvInteger: convInteger,
  DequantizeLinear: dequantizeLinear,
  DynamicQuantizeLinear: dynamicQuantizeLinear,
  MatMulInteger: matMulInteger,
  QLinearConv: qLinearConv,
  QLinearMatMul: qLinearMatMul,
  QuantizeLinear: quantizeLinear,
  'com.microsoft.DequantizeLinear': dequantizeLinear,
  'com.microsoft.DynamicQuantizeLSTM': dynamicQuantizeLstm,
  'com.microsoft.GatherBlockQuantized': gatherBlockQuantized,
  'com.microsoft.MatMulNBits': matMulNBits,
  'com.microsoft.QGemm': qGemm,
  'com.microsoft.QuantizeLinear': quantizeLinear,
  'lanes.GatherBytes': gatherBytes,
  'lanes.MatMulWidened': matMulWidened,
};
